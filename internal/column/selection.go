package column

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
