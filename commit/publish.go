package commit

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/lake/lake/internal/env"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/parallel"
	"github.com/lake/lake/internal/storage"
	"github.com/lake/lake/snapshot"
)

var errRolledBack = errs.Conflict("the table was rolled back during the commit, which is not applied; write again")

// publish makes one try for the number after base.
func (c *committer) publish(ctx context.Context, base *snapshot.View, changes Changes, jobs map[string]int64) (_ *snapshot.View, err error) {
	draft := c.Manifests.NewDraft(base.Layout)
	next, err := c.compose(ctx, draft, base, changes, jobs)
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(next, "", "  ")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil && !mayBeNamed(err) {
			draft.Discard(ctx)
		}
	}()
	err = parallel.All(c.Env.Requests,
		func() error { return c.checkSchemaAndQueue(ctx, base) },
		func() error { return c.checkBase(ctx, base) },
		func() error { return draft.Store(ctx) })
	if err != nil {
		return nil, err
	}

	outcome, err := storage.Claim(ctx, c.Env.Store, c.Path(next.ID), data)
	if err != nil {
		return nil, err
	}
	ctx, cancel := env.Detach(ctx)
	defer cancel()
	if !outcome.Won {
		return nil, c.confirmLoss(ctx, next)
	}
	if err := c.confirm(ctx, base.Snapshot, next, outcome.Resent); err != nil {
		return nil, err
	}
	head := &snapshot.View{History: c.History, Snapshot: next, Layout: base.Layout}
	c.Remember(head)
	if err := c.SetHint(ctx, snapshot.LatestHint, next.ID); err != nil {
		c.Env.Log.WarnContext(ctx, "snapshot/LATEST was not updated; readers find the head without it", "error", err)
	}
	return head, nil
}

// checkSchemaAndQueue learns both from one listing.
func (c *committer) checkSchemaAndQueue(ctx context.Context, base *snapshot.View) error {
	newest, files, err := c.ListSchemas(ctx)
	if err == nil && (newest.Schema.ID > base.Layout.Schema.ID || c.queue.mustYield(ctx, files)) {
		return errLost
	}
	return err
}

// checkBase keeps a writer that has been idle from building on a snapshot that
// has since been expired or rolled back.
func (c *committer) checkBase(ctx context.Context, base *snapshot.View) error {
	stored, err := c.Find(ctx, max(base.ID(), 1))
	if err != nil {
		return err
	}
	if !stored.Same(base.Snapshot) {
		return errLost
	}
	if base.Snapshot == nil {
		if boundary, err := c.Hint(ctx, snapshot.EarliestHint); err != nil || boundary > 1 {
			return errors.Join(err, errLost)
		}
	}
	return nil
}

// confirmLoss rules out that ours landed, expired, and another took its place.
func (c *committer) confirmLoss(ctx context.Context, ours *snapshot.Snapshot) error {
	boundary, err := c.Hint(ctx, snapshot.EarliestHint)
	if err != nil || boundary <= ours.ID {
		return errLost
	}
	// The file that beat ours is the real one if its successor was built on it.
	winner, winnerErr := c.Find(ctx, ours.ID)
	successor, err := c.Find(ctx, ours.ID+1)
	if err == nil && winnerErr == nil && winner != nil && successor != nil && successor.ByLake() && successor.Follows(winner) {
		return errLost
	}
	return unknown(ours, "that number expired while this writer was stalled")
}

// confirm proves that ours continues the live history. Winning its number does
// not: expiry and rollback free numbers. Expiry raises EARLIEST and then deletes
// from the oldest up, so a parent that is still there settles it.
func (c *committer) confirm(ctx context.Context, base, ours *snapshot.Snapshot, resent bool) error {
	var (
		parent   *snapshot.Snapshot
		boundary int64
	)
	err := parallel.All(c.Env.Requests,
		func() error {
			return insist(func() (err error) { boundary, err = c.Hint(ctx, snapshot.EarliestHint); return err })
		},
		func() error { return insist(func() (err error) { parent, err = c.Find(ctx, ours.ID-1); return err }) })
	if err != nil {
		return unknown(ours, err)
	}
	if boundary <= ours.ID && parent.Same(base) {
		return nil
	}
	var verdict error
	if err := insist(func() (err error) { verdict, err = c.investigate(ctx, ours, resent); return err }); err != nil {
		return unknown(ours, err)
	}
	return verdict
}

// investigate judges a snapshot whose parent is gone or whose number is below
// EARLIEST, and withdraws it if it is not part of the history.
func (c *committer) investigate(ctx context.Context, ours *snapshot.Snapshot, resent bool) (verdict, err error) {
	ids, err := c.IDs(ctx)
	if err != nil {
		return nil, err
	}
	successor, err := c.Find(ctx, ours.ID+1)
	if err != nil {
		return nil, err
	}
	if successor != nil && successor.Follows(ours) && (successor.ByLake() || slices.Contains(ids, ours.ID-1)) {
		return nil, nil
	}
	boundary, err := c.Hint(ctx, snapshot.EarliestHint)
	if err != nil {
		return nil, err
	}
	stored, err := c.Find(ctx, ours.ID)
	switch {
	case err != nil:
		return nil, err
	case !stored.Same(ours) || len(ids) == 0:
		return unknown(ours, "it was expired or rolled back before this writer could confirm it"), nil
	case ids[len(ids)-1] > ours.ID && boundary > ours.ID:
		// Ours outlived its successor, so it was created after the real one expired.
		if verdict = errLost; resent {
			verdict = unknown(ours, "that number expired while this writer was stalled")
		}
	case boundary >= ours.ID || ids[0] == ours.ID:
		return nil, nil // expiry has merely caught up with it
	default:
		verdict = errRolledBack
	}
	return verdict, c.Env.Store.Delete(ctx, c.Path(ours.ID))
}

func unknown(ours *snapshot.Snapshot, why any) error {
	return errs.New(errs.ErrUnknownOutcome, "it is not known whether snapshot %d was committed: %v; "+
		"look at the table, or write under a job name and batch number, which can be repeated safely", ours.ID, why)
}

// insist repeats a read on which the outcome of a commit depends.
func insist(read func() error) (err error) {
	for range 4 {
		if err = read(); err == nil {
			break
		}
	}
	return err
}
