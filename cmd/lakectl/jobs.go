package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
)

func init() { register(groupInspect, newJobsCommand) }

type jobReport struct {
	Job   string `json:"job"`
	Batch int64  `json:"batch"`
}

func newJobsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "jobs TABLE",
		Short:   "List the last batch that each job committed",
		Example: `  lakectl jobs wh/app.db/orders --json`,
	}
	a.branchFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		table, err := a.open(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		batches, err := table.Jobs(cmd.Context())
		if err != nil {
			return err
		}
		var jobs []jobReport
		for _, job := range slices.Sorted(maps.Keys(batches)) {
			jobs = append(jobs, jobReport{job, batches[job]})
		}
		return list(a, jobs, []string{"job", "batch"}, func(j jobReport) []string { return []string{j.Job, fmt.Sprint(j.Batch)} })
	}
	return cmd
}
