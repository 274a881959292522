package main

import (
	"github.com/spf13/cobra"

	"github.com/lake/lake"
)

func init() { register(groupMaintain, newTagCommand) }

func newTagCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tag",
		Short: "Create, list and delete named snapshots",
		Long: `A tag names a snapshot, and keeps it readable after it has expired. Read it with
scan --tag.`,
		Example: `  lakectl tag create wh/app.db/orders before-import`,
	}
	kind := refKind{"tag", (*lake.Table).Tags, (*lake.Table).DeleteTag}
	cmd.AddCommand(newTagCreateCommand(a), kind.listCommand(a), kind.deleteCommand(a))
	for _, sub := range cmd.Commands() {
		a.branchFlag(sub)
	}
	return cmd
}

func newTagCreateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create TABLE NAME",
		Short:   "Name a snapshot",
		Long:    `Name the newest snapshot, or the one given.`,
		Example: `  lakectl tag create wh/app.db/orders audit --snapshot 41`,
	}
	var snapshot int64
	numberFlag(cmd, &snapshot, 1, "snapshot", "tag snapshot `N`, not the newest")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		table, err := a.open(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		tag, err := table.CreateTag(cmd.Context(), args[1], snapshot)
		if err != nil {
			return err
		}
		return a.done(newRefRow(tag), "Tagged snapshot %d as %s.", tag.Snapshot, tag.Name)
	}
	return cmd
}
