package maintain_test

import (
	"fmt"
	"testing"

	. "github.com/lake/lake/internal/laketest"
)

// kinds are tables of the columns p, k and v, with every kind of file.
var kinds = map[string]string{
	"input changelog":  partitioned + " WITH ('bucket'='2', 'changelog-producer'='input', 'manifest.merge-min-count'='3')",
	"dynamic buckets":  partitioned + " WITH ('bucket'='-1')",
	"deletion vectors": partitioned + " WITH ('deletion-vectors.enabled'='true')",
	"append":           "(p STRING, k INT, v STRING) PARTITIONED BY (p)",
	"dedup log":        events + ")",
}

func TestExpiryLeavesJustWhatTheKeptSnapshotsNeed(t *testing.T) {
	for name, definition := range kinds {
		t.Run(name, func(t *testing.T) {
			table := New(t, definition, serial)
			for i := range 12 {
				table.Write(fmt.Sprint("a ", i, " x"), fmt.Sprint("b ", i%3, " y", i))
				if i%5 == 0 {
					table.CompactFully()
				}
			}
			want, last := table.Read(everything), table.Head().ID()
			keepLast(table, 4)
			wantSnapshots(table, last-3, last-2, last-1, last)
			wantTidy(table)
			keepLast(table, 1)
			wantTidy(table)
			table.Reopen().Want(want...)
		})
	}
}
