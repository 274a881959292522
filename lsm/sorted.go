package lsm

import (
	"iter"
	"slices"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/sortkey"
)

// Gathering a large buffer straight into key order would miss the cache on every
// value, and cost more than all the rest of a write. So rows are presorted as
// they come, in pieces that fit the cache; the final gather then reads each
// piece from front to back.
const (
	pieceBytes   = 2 << 20
	minPieceRows = 1024
)

// presort returns a copy of records, and their slots, by slot and key. Equal keys keep their order.
func (b *Buffer) presort(records column.Batch, slots []int32) (column.Batch, []int32) {
	byKey := sortedOrder(records.Project(b.key))
	defer column.Free(byKey)
	ordered := column.Of(format.Int(), slots).Take(byKey)
	defer ordered.Recycle()
	bySlot := sortedOrder(column.Batch{ordered})
	refs := column.Alloc[column.Ref](len(slots))
	defer column.Free(refs)
	for i, at := range bySlot {
		refs[i].Source, refs[i].Row, bySlot[i] = 0, byKey[at], slots[byKey[at]]
	}
	return column.Gather([]column.Batch{records}, refs), bySlot
}

func sortedOrder(key column.Batch) []int32 {
	keys := sortkey.Encode(key)
	defer keys.Recycle()
	order, bounds := sortkey.Sort(keys)
	column.Free(bounds)
	return order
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
			w.Selection = column.Selection{Sources: rows.Sources, Refs: column.Alloc[column.Ref](int(w.bounds[n]))}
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
