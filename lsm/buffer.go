package lsm

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/datafile"
	"github.com/lake/lake/internal/env"
	"github.com/lake/lake/internal/layout"
	"github.com/lake/lake/internal/options"
	"github.com/lake/lake/internal/parallel"
	"github.com/lake/lake/internal/rowbuffer"
	"github.com/lake/lake/internal/sortkey"
	"github.com/lake/lake/internal/spill"
)

// Buffer holds the records of one commit, for all its buckets, in a bounded
// amount of memory: past it, they are sorted and spilled to local disk. They
// stay until Reset, so a commit that loses a race can write them again.
type Buffer struct {
	*shape
	budget  int64
	memory  rowbuffer.Buffer
	scratch *spill.File
	// spilled holds each slot's runs, oldest first. Their sequence number is the
	// spill's own, and so orders them; records of one run are in arrival order.
	spilled map[int][][]spill.Block
	spills  int64
	rows    map[int]int64 // spilled, by slot
	zeros   []int64
}

// NewBuffer returns an empty buffer of about budget bytes.
func NewBuffer(e *env.Env, l *layout.Layout, budget int64) (*Buffer, error) {
	s, err := newShape(e, l, l.Values)
	return &Buffer{shape: s, budget: budget, scratch: spill.New(e.TempDir), spilled: map[int][][]spill.Block{}, rows: map[int]int64{}}, err
}

// Add takes rows of the layout's Values; row i is of kinds[i] and goes to
// slots[i]. It calls release once it no longer needs them.
func (b *Buffer) Add(rows column.Batch, kinds []format.RowKind, slots []int32, release func()) error {
	if len(b.zeros) < len(kinds) {
		b.zeros = make([]int64, len(kinds))
	}
	records := append(slices.Clone(rows), column.Of(layout.SequenceField.Type, b.zeros[:len(kinds)]), column.Of(layout.KindField.Type, kinds))
	return b.memory.AddPresorted(records, slots, release, rowbuffer.Presort{Key: b.key, Workers: b.env.Workers, Added: b.spillIfFull})
}

func (b *Buffer) spillIfFull() error {
	if b.memory.Size() < b.budget {
		return nil
	}
	slots := b.memory.Slots()
	runs := make([][]spill.Block, len(slots))
	err := parallel.Each(b.env.Workers, len(slots), func(i int) (err error) {
		runs[i], err = park(b.scratch, parallel.Prefetch(b.thinned(b.sorted(slots[i])), b.ahead(slots[i])), b.number)
		return err
	})
	if err != nil {
		return err
	}
	for i, slot := range slots {
		b.spilled[slot] = append(b.spilled[slot], runs[i])
		b.rows[slot] += int64(b.memory.Rows(slot).Len())
	}
	b.spills++
	b.memory.Reset()
	return nil
}

// ahead gives a large slot a pipeline, so that it can use more than one core.
func (b *Buffer) ahead(slot int) int {
	if b.Rows(slot) <= int64(b.memory.ChunkRows()) {
		return 0
	}
	return b.env.Ahead(1)
}

// number marks records from memory as newer than all that were spilled.
func (b *Buffer) number(records column.Batch) {
	numbers := column.Values[int64](records[b.numberColumn()])
	for i := range numbers {
		numbers[i] = b.spills
	}
}

// thinned keeps only each key's winner, where that changes no result, so that a
// hot key cannot fill the disk.
func (b *Buffer) thinned(windows iter.Seq2[*window, error]) iter.Seq2[*window, error] {
	if !b.engine.Picks() || b.layout.Config.Changelog == options.InputChangelog {
		return windows
	}
	return parallel.Sequence(func(emit func(*window) bool) error {
		for w, err := range windows {
			if err != nil {
				return err
			}
			results, err := b.reduce(w)
			if err != nil {
				return err
			}
			column.Free(w.Refs)
			w.Selection = b.survivors(w, results, false)
			w.bounds = w.bounds[:w.Len()+1]
			for i := range w.bounds {
				w.bounds[i] = int32(i)
			}
			if !emit(w) {
				return nil
			}
		}
		return nil
	})
}

// sorted yields the records that a slot has in memory.
func (b *Buffer) sorted(slot int) iter.Seq2[*window, error] {
	return func(yield func(*window, error) bool) {
		rows := b.memory.Rows(slot)
		if rows.Len() == 0 {
			return
		}
		columns := rows.Columns(b.key)
		keys := sortkey.Encode(columns)
		columns.Recycle()
		order, bounds := sortkey.Sort(keys)
		keys.Recycle()
		defer column.Free(order)
		defer column.Free(bounds)
		for g, step := 0, int32(b.memory.ChunkRows()); g < len(bounds)-1; {
			first := bounds[g]
			n, _ := slices.BinarySearch(bounds[g:len(bounds)-1], first+step)
			w := &window{bounds: column.Alloc[int32](n + 1)}
			for i := range w.bounds {
				w.bounds[i] = bounds[g+i] - first
			}
			w.Selection = rows.With(column.Alloc[column.Ref](int(w.bounds[n])))
			for i := range w.Refs {
				w.Refs[i] = rows.Refs[order[int(first)+i]]
			}
			w.Selection = w.Narrow()
			if g += n; b.sequence != nil {
				b.order(w)
			}
			if !yield(w, nil) {
				return
			}
		}
	}
}

// all yields every record of a slot, in merge order.
func (b *Buffer) all(slot int) iter.Seq2[*window, error] {
	if len(b.spilled[slot]) == 0 {
		return b.sorted(slot)
	}
	var runs []run
	for _, blocks := range b.spilled[slot] {
		runs = append(runs, parked(b.scratch, blocks))
	}
	return b.merge(append(runs, parallel.Sequence(func(emit func(column.Batch) bool) error {
		for w, err := range b.sorted(slot) {
			if err != nil {
				return err
			}
			records := w.Batch()
			w.release()
			if b.number(records); !emit(records) {
				break
			}
		}
		return nil
	})), spillFanIn)
}

// Slots returns the slots that hold records, rising.
func (b *Buffer) Slots() []int {
	slots := slices.AppendSeq(b.memory.Slots(), maps.Keys(b.spilled))
	slices.Sort(slots)
	return slices.Compact(slots)
}

// Rows returns how many rows a slot was given.
func (b *Buffer) Rows(slot int) int64 { return b.rows[slot] + int64(b.memory.Rows(slot).Len()) }

// Size returns roughly how many bytes the buffer was given.
func (b *Buffer) Size() int64 { return b.memory.Size() + b.spills*b.budget }

// Replay gives a slot's records to visit, to keep, in key order. Each key's come
// in one call, in an order that merges to the same result.
func (b *Buffer) Replay(slot int, visit func(rows column.Batch, kinds []format.RowKind) error) error {
	for w, err := range b.all(slot) {
		if err != nil {
			return err
		}
		records := w.Batch()
		w.release()
		if err := visit(records[:len(b.fields)], column.Values[format.RowKind](records[b.kindColumn()])); err != nil {
			return err
		}
	}
	return nil
}

// Flush writes a slot as one sorted run, and its records as they came to
// changelog, unless that is nil. Different slots may be flushed at once.
func (b *Buffer) Flush(ctx context.Context, slot int, data, changelog *datafile.Writer) error {
	for w, err := range parallel.Prefetch(b.all(slot), b.ahead(slot)) {
		if err == nil {
			err = context.Cause(ctx)
		}
		if err == nil && changelog != nil {
			err = changelog.Write(w.Selection)
		}
		if err != nil {
			return err
		}
		results, err := b.reduce(w)
		if err != nil {
			return err
		}
		// Only an overwrite writes above level 0, and there nothing is left to retract.
		if err := data.Write(b.survivors(w, results, data.Level > 0)); err != nil {
			return err
		}
		column.Free(results)
		w.release()
	}
	return nil
}

// Reset empties the buffer and frees its disk space.
func (b *Buffer) Reset() {
	b.memory.Reset()
	b.scratch.Close()
	clear(b.spilled)
	clear(b.rows)
	b.spills = 0
}
