package column

import (
	"github.com/lake/lake/internal/simd"
)

// Selection is rows of several batches that have not been copied yet, so that
// each column can be gathered where, and if, it is needed.
type Selection struct {
	Sources []Batch
	Refs    []Ref
}

// All selects every row of b.
func All(b Batch) Selection {
	refs := make([]Ref, b.Len())
	for i := range refs {
		refs[i].Row = int32(i)
	}
	return Selection{[]Batch{b}, refs}
}

// Len returns the number of rows.
func (s Selection) Len() int { return len(s.Refs) }

// Slice returns rows [from, to).
func (s Selection) Slice(from, to int) Selection { return Selection{s.Sources, s.Refs[from:to]} }

// Narrow cuts the sources down to the rows from the first to the last that are
// selected of each, so that a gather can read them ahead. It changes Refs in place.
func (s Selection) Narrow() Selection {
	if simd.AVX2 || s.Len() < 16*len(s.Sources) {
		return s // the kernels prefetch, or slicing would cost more than it saves
	}
	spans := make([]struct{ first, end, number int32 }, len(s.Sources))
	for _, ref := range s.Refs {
		span := &spans[ref.Source]
		if span.end == 0 {
			span.first = ref.Row
		}
		span.first, span.end = min(span.first, ref.Row), max(span.end, ref.Row+1)
	}
	narrow := Selection{Refs: s.Refs}
	for i, span := range spans {
		if span.end > 0 {
			spans[i].number = int32(len(narrow.Sources))
			narrow.Sources = append(narrow.Sources, s.Sources[i].Slice(int(span.first), int(span.end)))
		}
	}
	for i, ref := range s.Refs {
		s.Refs[i] = Ref{spans[ref.Source].number, ref.Row - spans[ref.Source].first}
	}
	return narrow
}

// Column gathers one column.
func (s Selection) Column(c int) *Vector { return GatherColumn(s.Sources, c, s.Refs) }

// Columns gathers the given columns.
func (s Selection) Columns(columns []int) Batch {
	out := make(Batch, len(columns))
	for i, c := range columns {
		out[i] = s.Column(c)
	}
	return out
}

// Span returns the numbers 0 to n-1.
func Span(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
