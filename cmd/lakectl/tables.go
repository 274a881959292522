package main

import (
	"github.com/spf13/cobra"

	"github.com/lake/lake"
)

func init() { register(groupInspect, newTablesCommand) }

func newTablesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "tables [WAREHOUSE]",
		Short: "List a warehouse's tables",
		Long:  `List the tables in a warehouse's db.db/table folders, as db.table, one a line.`,
		Example: `  lakectl tables wh
  LAKE_WAREHOUSE=s3://bucket/wh lakectl tables`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.warehouse = args[0]
			}
			if a.warehouseRoot() == "" {
				return usageError("name a warehouse: as an argument, with --warehouse, or in LAKE_WAREHOUSE")
			}
			names, err := lake.Tables(cmd.Context(), a.warehouseRoot())
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(orEmpty(names))
			}
			if len(names) == 0 {
				a.Note("There are no tables in %s.", a.warehouseRoot())
			}
			for _, name := range names {
				if err := a.printf("%s\n", name); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
