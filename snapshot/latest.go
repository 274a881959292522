package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/parallel"
)

// Expiry and rollback free numbers, and a stalled writer may then win one. Its
// file, a stray, is no part of the history, though LATEST may even name it.
// This file tells the head from strays.

const (
	// maxHintLag is how far the head is chased past LATEST before listing is cheaper.
	maxHintLag = 16
	// undoneFile lists the delta lists of snapshots that were rolled back, a line each.
	undoneFile = ".lake-undone"
	maxUndone  = 4096
)

// Latest returns the newest snapshot, or nil if the table has none.
func (h *History) Latest(ctx context.Context) (*Snapshot, error) {
	hint, err := h.Hint(ctx, LatestHint)
	if err != nil {
		return nil, err
	}
	h.hinted.Store(hint)
	if hint > 0 {
		if head, err := h.chase(ctx, hint); head != nil || err != nil {
			return head, err
		}
	}
	for before := []int64(nil); ; {
		ids, err := h.IDs(ctx)
		switch {
		case err != nil:
			return nil, err
		case len(ids) == 0:
			return nil, h.checkNeverCommitted(ctx, hint)
		case slices.Equal(ids, before):
			// Nothing is moving, so EARLIEST is what is wrong.
			return nil, errs.Corrupt("snapshot/EARLIEST lies beyond the newest snapshot, %d; restore the missing snapshots, "+
				"or delete that file if none is missing", ids[len(ids)-1])
		}
		if head, err := h.newestOf(ctx, ids); head != nil || err != nil {
			return head, err
		}
		before = ids
	}
}

func (h *History) checkNeverCommitted(ctx context.Context, hint int64) error {
	if hint == 0 {
		return nil
	}
	if _, err := h.NewestLayout(ctx); err != nil {
		return err
	}
	return errs.Corrupt("snapshot/LATEST names snapshot %d, but the table has no snapshot files; restore them", hint)
}

// chase follows the history from a number to its end. It returns nil if that
// does not lead to a head that it can prove.
func (h *History) chase(ctx context.Context, from int64) (head *Snapshot, err error) {
	var next *Snapshot
	err = parallel.All(h.Env.Requests,
		func() (err error) { head, err = h.Find(ctx, from); return err },
		func() (err error) { next, err = h.Find(ctx, from+1); return err })
	for err == nil && head != nil && next != nil && next.Follows(head) {
		if head = next; head.ID > from+maxHintLag {
			return nil, nil
		}
		next, err = h.Find(ctx, head.ID+1)
	}
	if err != nil || head == nil || next != nil {
		return nil, err
	}
	// Asked last, so that it covers any expiry that made a successor look absent.
	// A damaged parent only fails to prove it: the head needs nothing of that file.
	if anchored, _ := h.Anchored(ctx, head); !anchored {
		return nil, nil
	}
	return head, nil
}

// Anchored reports whether the snapshot that s was built on is still there.
// Expiry deletes from the oldest up, so then no later number has been freed by it.
func (h *History) Anchored(ctx context.Context, s *Snapshot) (bool, error) {
	var (
		parent   *Snapshot
		boundary int64
	)
	err := parallel.All(h.Env.Requests, func() (err error) {
		if s.ID > 1 {
			parent, err = h.Find(ctx, s.ID-1)
		}
		return err
	}, func() (err error) { boundary, err = h.Hint(ctx, EarliestHint); return err })
	return err == nil && s.ID >= boundary && (s.ID == 1 || parent != nil && s.Follows(parent)), err
}

// newestOf returns the head among listed numbers, or nil if the listing is out
// of date. Expiry's strays lie below the head, so only a rollback's need passing.
func (h *History) newestOf(ctx context.Context, ids []int64) (*Snapshot, error) {
	for i, id := range slices.Backward(ids) {
		s, err := h.Find(ctx, id)
		if err != nil || s == nil {
			return nil, err
		}
		boundary, err := h.Hint(ctx, EarliestHint)
		if err != nil || id < boundary {
			return nil, err
		}
		if i == 0 || ids[i-1] < boundary {
			return s, nil
		}
		if stray, err := h.strandedByRollback(ctx, s); err != nil {
			return nil, err
		} else if !stray {
			return s, nil
		}
	}
	return nil, nil
}

func (h *History) strandedByRollback(ctx context.Context, s *Snapshot) (bool, error) {
	undone, err := h.undone(ctx)
	if err != nil || !slices.Contains(undone, s.Properties[parentProperty]) {
		return false, err
	}
	// A rollback that was killed has noted snapshots that it did not get to.
	parent, err := h.Find(ctx, s.ID-1)
	return parent == nil || !s.Follows(parent), err
}

func (h *History) undone(ctx context.Context) ([]string, error) {
	data, err := h.Env.Store.Get(ctx, h.Dir("snapshot")+"/"+undoneFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read snapshot/%s: %w", undoneFile, err)
	}
	return strings.Fields(string(data)), nil
}

// Undone reports whether a rollback has set out to delete s.
func (h *History) Undone(ctx context.Context, s *Snapshot) (bool, error) {
	undone, err := h.undone(ctx)
	return slices.Contains(undone, s.DeltaList), err
}

// NoteUndone must be called before a rollback deletes snapshots, given oldest
// first. Without it, one that a stalled writer builds on them could not be told
// from a head whose parent was lost.
func (h *History) NoteUndone(ctx context.Context, snapshots []*Snapshot) error {
	undone, err := h.undone(ctx)
	if err != nil {
		return err
	}
	for _, s := range snapshots {
		undone = append(undone, s.DeltaList)
	}
	return h.Env.Store.Put(ctx, h.Dir("snapshot")+"/"+undoneFile, []byte(strings.Join(undone[max(0, len(undone)-maxUndone):], "\n")))
}

// Vouch makes sure that a head which an acknowledgement rests on survives a
// power loss. Its writer may have died before syncing it, unless LATEST names it.
func (h *History) Vouch(ctx context.Context, id int64) error {
	if id == 0 || h.hinted.Load() == id {
		return nil
	}
	return h.SetHint(ctx, LatestHint, id)
}
