package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lake/lake"
	"github.com/lake/lake/internal/console"
)

// app is what all commands share. As an io.Writer it is standard output.
type app struct {
	*console.Console
	json              bool
	warehouse, branch string
	// started tells that flags and arguments were accepted.
	started bool
}

// branchFlag gives a command --branch, which [app.open] honours.
func (a *app) branchFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.branch, "branch", "", "use the branch of this `name` in place of main")
}

// open opens the table that a TABLE argument names.
func (a *app) open(ctx context.Context, table string, more ...lake.Option) (*lake.Table, error) {
	return lake.Open(ctx, a.locate(table), append(a.options(), more...)...)
}

func (a *app) options() []lake.Option {
	return []lake.Option{lake.WithLogger(a.Logger()), lake.WithBranch(a.branch)}
}

func (a *app) warehouseRoot() string { return cmp.Or(a.warehouse, os.Getenv("LAKE_WAREHOUSE")) }

// locate returns the location of a TABLE argument.
func (a *app) locate(table string) string {
	database, name, _ := strings.Cut(table, ".")
	if a.warehouseRoot() == "" || database == "" || name == "" || strings.ContainsAny(table, `/\:`) {
		return table
	}
	return lake.TableLocation(a.warehouseRoot(), database, name)
}
