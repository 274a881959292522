package main

import (
	"github.com/spf13/cobra"

	"github.com/lake/lake"
)

func init() { register(groupMaintain, newBranchCommand) }

func newBranchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "branch",
		Short: "Create, list and delete other histories of a table",
		Long: `A branch is a second history that shares the table's files. Other commands read
and write it with --branch.`,
		Example: `  lakectl branch create wh/app.db/orders trial`,
	}
	kind := refKind{"branch", (*lake.Table).Branches, (*lake.Table).DeleteBranch}
	cmd.AddCommand(newBranchCreateCommand(a), kind.listCommand(a), kind.deleteCommand(a))
	return cmd
}

func newBranchCreateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create TABLE NAME",
		Short:   "Start a branch",
		Long:    `Start a branch at the newest snapshot, or at the snapshot or tag given.`,
		Example: `  lakectl branch create wh/app.db/orders trial --tag audit`,
	}
	var opts lake.BranchOptions
	numberFlag(cmd, &opts.Snapshot, 1, "snapshot", "start at snapshot `N`")
	cmd.Flags().StringVar(&opts.Tag, "tag", "", "start at the tag `NAME`")
	a.branchFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("tag") && (opts.Tag == "" || opts.Snapshot != 0) {
			return usageError("--tag needs a name, and no --snapshot")
		}
		table, err := a.open(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		branch, err := table.CreateBranch(cmd.Context(), args[1], opts)
		if err != nil {
			return err
		}
		return a.done(newRefRow(branch), "Created the branch %s at snapshot %d.", branch.Name, branch.Snapshot)
	}
	return cmd
}
