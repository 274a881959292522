// Package commit publishes written files as a table's next snapshot.
//
// Data files and manifests go first; creating the snapshot file, only if absent,
// makes them visible. A crash before that leaves orphans, never a partial table.
// A commit that loses the race for its number prepares its changes again on the
// winner's snapshot.
//
// It is part of lake's engine. Programs use tables through the root package.
package commit

import (
	"cmp"
	"context"
	"errors"

	"github.com/lake/lake/internal/env"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/manifest"
	"github.com/lake/lake/snapshot"
)

// maxAttempts stops a commit that can never win. Taking turns, one wins in a few.
const maxAttempts = 200

// Changes turn one snapshot into the next.
type Changes struct {
	Kind                  snapshot.Kind
	Delete, Add           []manifest.Entry
	Changelog             []manifest.Entry
	DeleteIndex, AddIndex []manifest.IndexEntry
}

// Include adds other's files to c.
func (c *Changes) Include(other Changes) {
	c.Delete, c.Add = append(c.Delete, other.Delete...), append(c.Add, other.Add...)
	c.DeleteIndex, c.AddIndex = append(c.DeleteIndex, other.DeleteIndex...), append(c.AddIndex, other.AddIndex...)
	c.Changelog = append(c.Changelog, other.Changelog...)
}

// Remove deletes all that a bucket holds.
func (c *Changes) Remove(b *snapshot.Bucket) {
	c.Include(Changes{Delete: b.Entries(b.Files), DeleteIndex: b.Index})
}

// AddedRows counts the records of the added data files.
func (c *Changes) AddedRows() int64 { return rowsOf(c.Add) }

// Empty reports whether the changes touch no file.
func (c *Changes) Empty() bool {
	return len(c.Delete)+len(c.Add)+len(c.Changelog)+len(c.DeleteIndex)+len(c.AddIndex) == 0
}

// Request describes a commit.
type Request struct {
	// Prepare returns the changes to make to base, with every file they add
	// durable and every file they delete live in base. It is called again
	// whenever base turns out not to be the head.
	Prepare func(ctx context.Context, base *snapshot.View) (Changes, error)
	// Files are those written for this commit, in any attempt. Commit takes out of
	// the ledger all that a snapshot may name; the caller discards the rest.
	Files *env.Ledger
	// With a Job, the commit applies only if Batch exceeds the job's last.
	Job   string
	Batch int64
	// AllowEmpty makes a snapshot even of no changes, as a Job does.
	AllowEmpty bool
}

// Result says how a commit ended.
type Result struct {
	// Head is the new snapshot or, if none was made, the head that needed none.
	Head      *snapshot.View
	Committed bool
	// Changes are those that were committed.
	Changes Changes
	// Skipped tells that the job had already committed that batch.
	Skipped bool
}

// Commit makes the next snapshot. After an error nothing was committed, unless
// it matches [errs.ErrUnknownOutcome].
func Commit(ctx context.Context, h *snapshot.History, request Request) (Result, error) {
	c := &committer{History: h, request: request, queue: newQueue(h)}
	result, err := c.run(ctx)
	if request.Files != nil && (result.Committed || mayBeNamed(err)) {
		release(request.Files, result)
	}
	return result, err
}

func (c *committer) run(ctx context.Context) (Result, error) {
	defer c.unlockIfLocked()
	defer c.queue.leave(ctx)
	h := c.History
	start := h.Env.Now()
	base, err := h.Recent(ctx)
	for attempt := 0; err == nil && attempt < maxAttempts; attempt++ {
		began := h.Env.Now()
		result, verdict := c.attempt(ctx, base)
		switch {
		case result.Committed:
			h.Env.Metrics.Committed(ctx, string(result.Head.Snapshot.Kind), h.Env.Now().Sub(start), attempt)
			return result, nil
		case errors.Is(verdict, errOvertaken):
			base, err = h.Recent(ctx)
		case errors.Is(verdict, errLost):
			if err = c.queue.wait(ctx, h.Env.Now().Sub(began)); err == nil {
				base, err = h.Head(ctx)
			}
		case verdict == nil || mayComeOfAge(verdict):
			// "Nothing to do" and failures count only if base is still the head.
			stale := base
			if base, err = h.Head(ctx); err == nil && base.Same(stale) || err != nil && verdict != nil {
				return result, verdict
			}
		default:
			h.Remember(nil)
			return Result{}, verdict
		}
	}
	if err != nil {
		return Result{}, err
	}
	return Result{}, errs.Conflict("gave up after losing %d races for snapshot %d; if no other writer is running, run lakectl check",
		maxAttempts, base.ID()+1)
}

// Reasons for another attempt.
var (
	errLost      = errors.New("another commit came first")
	errOvertaken = errors.New("a writer of this table handle came first")
)

// mayComeOfAge reports whether a failure could be due to an outdated base.
func mayComeOfAge(err error) bool {
	return !mayBeNamed(err) && (errors.Is(err, errs.ErrCorrupt) || errors.Is(err, errs.ErrConflict) || errors.Is(err, errs.ErrUnsupported))
}

type committer struct {
	*snapshot.History
	request Request
	queue   *queue
	unlock  func()
}

func (c *committer) unlockIfLocked() {
	if c.unlock != nil {
		c.unlock()
	}
}

func (c *committer) attempt(ctx context.Context, base *snapshot.View) (Result, error) {
	if err := base.Layout.CheckWrite(); err != nil {
		return Result{}, err
	}
	jobs, err := c.Jobs(ctx, base.Snapshot)
	if err != nil {
		return Result{}, err
	}
	if job := c.request.Job; job != "" {
		if last, known := jobs[job]; known && c.request.Batch <= last {
			return Result{Head: base, Skipped: true}, nil
		}
		jobs[job] = c.request.Batch
	}
	changes, err := c.request.Prepare(ctx, base)
	if err != nil {
		return Result{}, err
	}
	if changes.Empty() && c.request.Job == "" && !c.request.AllowEmpty {
		return Result{Head: base}, nil
	}
	// The first Prepare does the long work, so the lock is taken only after it.
	if c.unlock == nil {
		if c.unlock, err = c.Lock(ctx); err != nil {
			return Result{}, err
		}
		if recent, err := c.Recent(ctx); err != nil || !recent.Same(base) {
			return Result{}, cmp.Or(err, errOvertaken)
		}
	}
	head, err := c.publish(ctx, base, changes, jobs)
	if err != nil {
		return Result{}, err
	}
	return Result{Head: head, Committed: true, Changes: changes}, nil
}
