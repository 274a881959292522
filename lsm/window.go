package lsm

import (
	"iter"
	"sort"

	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/parallel"
	"github.com/lake/lake/internal/sortkey"
	"github.com/lake/lake/internal/spill"
)

const (
	// A merge holds a few batches of each run, so the number of runs merged at
	// once is what bounds its memory. Spilled batches are the smaller.
	fileFanIn       = 12
	spillFanIn      = 32
	spillBatchBytes = 1 << 20
)

// window holds every record of a range of keys, sorted by key. Group g, the
// records of one key, is Refs[bounds[g]:bounds[g+1]].
type window struct {
	column.Selection
	bounds []int32
	// spent are the sources that no later window uses.
	spent []column.Batch
}

func (w *window) groups() int              { return len(w.bounds) - 1 }
func (w *window) group(g int) []column.Ref { return w.Refs[w.bounds[g]:w.bounds[g+1]] }

// crowded returns the groups of more than one record, from [column.Alloc].
func (w *window) crowded() []int32 {
	groups, n := column.Alloc[int32](w.groups()), 0
	for g, end := range w.bounds[1:] {
		groups[n] = int32(g)
		n += int(uint32(w.bounds[g]+1-end) >> 31) // no predictor could guess a branch
	}
	return groups[:n]
}

// add makes a batch one of the window's sources, and its property.
func (w *window) add(b column.Batch) (source int32) {
	w.Sources, w.spent = append(w.Sources[:len(w.Sources):len(w.Sources)], b), append(w.spent, b)
	w.Shared = nil
	return int32(len(w.Sources) - 1)
}

// release must be called on windows in their order.
func (w *window) release() {
	for _, b := range w.spent {
		b.Recycle()
	}
	column.Free(w.Refs)
	column.Free(w.bounds)
}

// cursor is a position in a run.
type cursor struct {
	batches *parallel.Ahead[column.Batch]
	batch   column.Batch // nil when used up
	keys    sortkey.Keys
	at      int
}

// windows merges runs. Each window ends with the first batch to run out, so no
// key that is still to be read can belong in it.
func (s *shape) windows(runs []run) iter.Seq2[*window, error] {
	return parallel.Sequence(func(emit func(*window) bool) error {
		cursors := make([]*cursor, len(runs))
		for i, r := range runs {
			cursors[i] = &cursor{batches: parallel.Start(r, s.env.Ahead(1))}
			defer cursors[i].batches.Stop()
		}
		for {
			var err error
			if cursors, err = s.refill(cursors); err != nil || len(cursors) == 0 {
				return err
			}
			w := cut(cursors)
			s.order(w)
			if !emit(w) {
				return nil
			}
		}
	})
}

// refill gives each cursor a batch, and drops those whose run has ended.
func (s *shape) refill(cursors []*cursor) ([]*cursor, error) {
	live := cursors[:0]
	for _, c := range cursors {
		if c.batch == nil {
			batch, ok, err := c.batches.Next()
			if err != nil {
				return nil, err
			}
			if !ok {
				continue
			}
			c.keys.Recycle()
			c.batch, c.keys, c.at = batch, sortkey.Encode(batch.Project(s.key)), 0
		}
		live = append(live, c)
	}
	return live, nil
}

func cut(cursors []*cursor) *window {
	limit := cursors[0]
	for _, c := range cursors[1:] {
		if c.keys.Compare(c.keys.Len()-1, limit.keys, limit.keys.Len()-1) < 0 {
			limit = c
		}
	}
	w := &window{}
	var lists []sortkey.Keys
	for _, c := range cursors {
		end := c.keys.Len()
		if c != limit {
			end = c.at + sort.Search(end-c.at, func(i int) bool { return c.keys.Compare(c.at+i, limit.keys, limit.keys.Len()-1) > 0 })
		}
		if end > c.at {
			w.Sources, lists = append(w.Sources, c.batch.Slice(c.at, end)), append(lists, c.keys.Slice(c.at, end))
		}
		if c.at = end; end == c.keys.Len() {
			w.spent, c.batch = append(w.spent, c.batch), nil
		}
	}
	w.Refs, w.bounds = sortkey.Merge(lists)
	return w
}

// merge is windows for any number of runs. Past fanIn, it first merges some of
// them into a run on local disk. That run is sorted but not reduced, so the
// engine sees the same records either way.
func (s *shape) merge(runs []run, fanIn int) iter.Seq2[*window, error] {
	if threshold := s.layout.Config.SpillThreshold; threshold > 0 {
		fanIn = max(2, min(fanIn, threshold))
	}
	return parallel.Sequence(func(emit func(*window) bool) error {
		scratch := spill.New(s.env.TempDir)
		defer scratch.Close()
		runs := runs
		for len(runs) > fanIn {
			n := min(fanIn, len(runs)-fanIn+1)
			blocks, err := park(scratch, s.windows(runs[:n]), nil)
			if err != nil {
				return err
			}
			runs = append(runs[n:len(runs):len(runs)], parked(scratch, blocks))
		}
		for w, err := range s.windows(runs) {
			if err != nil || !emit(w) {
				return err
			}
		}
		return nil
	})
}

// batches copies a window's records into batches of whole keys and of about so many bytes.
func (w *window) batches(bytes int64) iter.Seq[column.Batch] {
	return func(yield func(column.Batch) bool) {
		if w.Len() == 0 {
			return
		}
		sample := w.Sources[w.Refs[0].Source]
		rows := int32(max(1, bytes*int64(sample.Len())/sample.Size()))
		for g := 0; g < w.groups(); {
			from := w.bounds[g]
			g += 1 + sort.Search(w.groups()-g-1, func(i int) bool { return w.bounds[g+1+i]-from >= rows })
			if !yield(w.With(w.Refs[from:w.bounds[g]]).Batch()) {
				return
			}
		}
	}
}

// park writes windows to local disk, calling edit, if given, on each batch first.
func park(scratch *spill.File, windows iter.Seq2[*window, error], edit func(column.Batch)) (blocks []spill.Block, err error) {
	for w, err := range windows {
		if err != nil {
			return nil, err
		}
		for batch := range w.batches(spillBatchBytes) {
			if edit != nil {
				edit(batch)
			}
			block, err := scratch.Put(batch)
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, block)
			batch.Recycle()
		}
		w.release()
	}
	return blocks, nil
}

func parked(scratch *spill.File, blocks []spill.Block) run {
	return parallel.Sequence(func(emit func(column.Batch) bool) error {
		for _, block := range blocks {
			if batch, err := scratch.Get(block); err != nil || !emit(batch) {
				return err
			}
		}
		return nil
	})
}
