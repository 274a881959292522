// Package lsm keeps each bucket of a keyed table as sorted runs: it buffers and
// sorts new rows, merges runs on read, finds keys, and compacts.
//
// One merge serves them all. Runs are cut into windows that hold every record
// of a range of keys; a window is put in merge order and reduced by the table's
// engine, as references to rows; only what survives is copied, column by column.
//
// It is part of lake's engine. Programs use tables through the root package.
package lsm

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/datafile"
	"github.com/lake/lake/internal/env"
	"github.com/lake/lake/internal/layout"
	"github.com/lake/lake/internal/parallel"
	"github.com/lake/lake/merge"
)

// A run yields records in key order, in batches that the consumer owns. All
// records of one key are in one batch.
type run = iter.Seq2[column.Batch, error]

// shape describes batches of records: some value columns, then the sequence
// number, the kind and, where it matters, the level.
type shape struct {
	env    *env.Env
	layout *layout.Layout
	fields []format.Field
	// key and sequence are positions in fields.
	key, sequence []int
	engine        *merge.Engine
	levels        bool
}

// newShape returns records that begin with the wanted fields, and go on with
// whatever else a merge needs.
func newShape(e *env.Env, l *layout.Layout, wanted []format.Field) (_ *shape, err error) {
	s := &shape{env: e, layout: l, fields: slices.Clone(wanted)}
	position := func(c int) int {
		if at := slices.IndexFunc(s.fields, func(f format.Field) bool { return f.ID == l.Values[c].ID }); at >= 0 {
			return at
		}
		s.fields = append(s.fields, l.Values[c])
		return len(s.fields) - 1
	}
	for _, c := range l.Key {
		s.key = append(s.key, position(c))
	}
	for _, c := range l.Sequence {
		s.sequence = append(s.sequence, position(c))
	}
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.Name
	}
	for _, name := range merge.Requires(l.Config, names) {
		if c := l.Schema.FieldIndex(name); c >= 0 {
			position(c)
		}
	}
	s.engine, err = merge.New(l.Config, l.Schema.PrimaryKey, s.fields)
	return s, err
}

func (s *shape) numberColumn() int { return len(s.fields) }
func (s *shape) kindColumn() int   { return len(s.fields) + 1 }
func (s *shape) levelColumn() int  { return len(s.fields) + 2 }

func (s *shape) storedFields() []format.Field {
	return slices.Concat(s.fields, []format.Field{layout.SequenceField, layout.KindField})
}

// withLevel completes a batch of storedFields.
func (s *shape) withLevel(b column.Batch, level int32) column.Batch {
	if !s.levels {
		return b
	}
	return append(b, column.Of(format.Int(), []int32{level}).Repeat(0, b.Len()))
}

// runOf reads files that follow one another in key order.
func (s *shape) runOf(ctx context.Context, q datafile.Query, files []keyedFile) run {
	q.Fields = s.storedFields()
	return parallel.Sequence(func(emit func(column.Batch) bool) error {
		for _, f := range files {
			for batch, err := range q.Scan(ctx, f.DataFile) {
				if err != nil || !emit(s.withLevel(batch, f.Level)) {
					return err
				}
			}
		}
		return nil
	})
}

// compareSequences orders two records of one key by sequence.field. A null
// comes first, and so loses, in either direction.
func (s *shape) compareSequences(sources []column.Batch, a, b column.Ref) int {
	for _, c := range s.sequence {
		x, i, y, j := sources[a.Source][c], int(a.Row), sources[b.Source][c], int(b.Row)
		order := column.Compare(x, i, y, j)
		if s.layout.Config.SequenceDescending && !x.IsNull(i) && !y.IsNull(j) {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// order puts each key's records in the order in which the engine takes them.
func (s *shape) order(w *window) {
	if w.groups() == w.Len() {
		return
	}
	numbers := make([][]int64, len(w.Sources))
	for i, source := range w.Sources {
		numbers[i] = column.Values[int64](source[s.numberColumn()])
	}
	compare := func(a, b column.Ref) int {
		order := 0
		if s.sequence != nil {
			order = s.compareSequences(w.Sources, a, b)
		}
		return cmp.Or(order, cmp.Compare(numbers[a.Source][a.Row], numbers[b.Source][b.Row]))
	}
	crowded := w.crowded()
	defer column.Free(crowded)
	for _, g := range crowded {
		group := w.group(int(g))
		if s.sequence != nil || len(group) > fileFanIn {
			slices.SortStableFunc(group, compare)
			continue
		}
		for i := 1; i < len(group); i++ {
			ref, j := group[i], i
			for number := numbers[ref.Source][ref.Row]; j > 0 && numbers[group[j-1].Source][group[j-1].Row] > number; j-- {
				group[j] = group[j-1]
			}
			group[j] = ref
		}
	}
}
