//go:build engines

package duckdb

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lake/lake/internal/enginetest"
	"github.com/lake/lake/internal/laketest"
)

func query(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(enginetest.Installed(t, "venv/bin/python"), append([]string{"query.py"}, args...)...)
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(enginetest.Lakectl(t)))
	return cmd
}

func TestDuckDBSeesTheMergedRows(t *testing.T) {
	orders := t.TempDir()
	enginetest.Create(t, orders, "(id BIGINT PRIMARY KEY, city STRING NOT NULL, total DECIMAL(10, 2) NOT NULL)")
	enginetest.Run(t, "id,city,total\n1,Oslo,1.25\n2,Rome,2.00\n3,Oslo,3.00\n4,Lima,4.00\n", "write", orders, "-")
	enginetest.Run(t, "id,city,total\n2,Oslo,20.00\n", "write", orders, "-")
	enginetest.Run(t, "id\n3\n", "delete", orders, "-")

	got := enginetest.Output(t, query(t, orders, "SELECT city, sum(total) AS total FROM t GROUP BY city ORDER BY city", "--select", "city,total"))
	laketest.Same(t, strings.Split(got, "\n"), []string{"city,total", "Lima,4.00", "Oslo,21.25"})
}

func TestFailedScanFailsTheQuery(t *testing.T) {
	cmd := query(t, t.TempDir(), "SELECT count(*) FROM t")
	if output, _ := cmd.Output(); len(output) > 0 || cmd.ProcessState.ExitCode() != 10 {
		t.Errorf("printed %q and ended with %v, want nothing and status 10", output, cmd.ProcessState)
	}
}
