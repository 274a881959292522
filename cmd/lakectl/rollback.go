package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lake/lake"
)

func init() { register(groupMaintain, newRollbackCommand) }

type rollbackReport struct {
	DryRun    bool     `json:"dry_run"`
	Snapshot  int64    `json:"snapshot"`
	Snapshots []int64  `json:"deleted_snapshots"`
	Tags      []string `json:"deleted_tags"`
	Consumers []string `json:"consumers_beyond"`
}

func newRollbackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback TABLE",
		Short: "Go back to a snapshot or a tag",
		Long: `Delete every snapshot and tag after the given one. The schema stays as it is,
and clean frees the files. If it is interrupted, run it again.`,
		Example: `  lakectl rollback wh/app.db/orders --snapshot 41 --dry-run
  lakectl rollback wh/app.db/orders --tag before-import --yes`,
	}
	var (
		opts   lake.RollbackOptions
		dryRun bool
	)
	numberFlag(cmd, &opts.Snapshot, 1, "snapshot", "go back to snapshot `N`")
	cmd.Flags().StringVar(&opts.Tag, "tag", "", "go back to the tag `NAME`")
	dryRunFlag(cmd, &dryRun)
	yes := yesFlag(cmd)
	a.branchFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if (opts.Snapshot == 0) == (opts.Tag == "") {
			return usageError("give either --snapshot or --tag")
		}
		table, err := a.open(ctx, args[0])
		if err != nil {
			return err
		}
		r, err := confirmed(ctx, a, dryRun, *yes, func(dryRun bool) (lake.RollbackResult, error) {
			opts.DryRun = dryRun
			return table.Rollback(ctx, opts)
		}, func(plan lake.RollbackResult) string { return "Roll back " + describeRollback(plan) + "?" })
		if err != nil {
			return err
		}
		if len(r.Consumers) > 0 {
			a.Warn("%s had read beyond snapshot %d; see lakectl consumer reset", namedCount(r.Consumers, "consumer"), r.Snapshot)
		}
		return a.done(rollbackReport{dryRun, r.Snapshot, orEmpty(r.Snapshots), orEmpty(r.Tags), orEmpty(r.Consumers)},
			"%s back %s.", didOrWould(dryRun, "Rolled", "roll"), describeRollback(r))
	}
	return cmd
}

func describeRollback(r lake.RollbackResult) string {
	text := fmt.Sprintf("to snapshot %d, deleting %s", r.Snapshot, snapshotSpan(r.Snapshots))
	if len(r.Tags) > 0 {
		text += " and " + namedCount(r.Tags, "tag")
	}
	return text
}
