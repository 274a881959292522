package column

// Ref names a row of one of several sources.
type Ref struct{ Source, Row int32 }

// RefsTo names the given rows of one source.
func RefsTo(source int, rows []int32) []Ref {
	refs := make([]Ref, len(rows))
	for i, row := range rows {
		refs[i] = Ref{int32(source), row}
	}
	return refs
}

// Gather copies the named rows of at least one source into a new batch.
func Gather(sources []Batch, refs []Ref) Batch {
	out := make(Batch, len(sources[0]))
	for c := range out {
		out[c] = GatherColumn(sources, c, refs)
	}
	return out
}

// GatherColumn is [Gather] for one column.
func GatherColumn(sources []Batch, c int, refs []Ref) *Vector {
	vectors := make([]*Vector, len(sources))
	for i, source := range sources {
		vectors[i] = source[c]
	}
	return GatherVectors(vectors, refs)
}

// Take returns a copy of the chosen rows.
func (v *Vector) Take(rows []int32) *Vector { return GatherVectors([]*Vector{v}, RefsTo(0, rows)) }

// GatherVectors copies the named rows of at least one source into a new vector.
func GatherVectors(sources []*Vector, refs []Ref) *Vector {
	t := sources[0].Type
	out := &Vector{Type: t, Len: len(refs), Valid: gatherValid(sources, refs)}
	switch Width(t) {
	case 1:
		out.Data = gatherFixed[uint8](sources, refs)
	case 2:
		out.Data = gatherFixed[uint16](sources, refs)
	case 4:
		out.Data = gatherFixed[uint32](sources, refs)
	case 8:
		out.Data = gatherFixed[uint64](sources, refs)
	case 16:
		out.Data = gatherFixed[[2]uint64](sources, refs)
	default:
		gatherVariable(out, sources, refs)
	}
	return out
}

func gatherValid(sources []*Vector, refs []Ref) []byte {
	var masks [][]byte
	for i, source := range sources {
		if source.Valid != nil {
			if masks == nil {
				masks = make([][]byte, len(sources))
			}
			masks[i] = source.Valid
		}
	}
	if masks == nil {
		return nil
	}
	valid, all := Alloc[byte](len(refs)), byte(1)
	for i, ref := range refs {
		bit := byte(1)
		if mask := masks[ref.Source]; mask != nil {
			bit = mask[ref.Row]
		}
		valid[i] = bit
		all &= bit
	}
	if all == 1 {
		Free(valid)
		return nil
	}
	return valid
}

func gatherFixed[T any](sources []*Vector, refs []Ref) []byte {
	values := make([][]T, len(sources))
	for i, source := range sources {
		values[i] = Values[T](source)
	}
	out := Alloc[T](len(refs))[:len(refs)]
	for i, ref := range refs {
		out[i] = values[ref.Source][ref.Row]
	}
	return View[byte](out)
}

func gatherVariable(out *Vector, sources []*Vector, refs []Ref) {
	if hasOffsets(out.Type) {
		starts := Alloc[int32](len(refs))
		defer Free(starts)
		out.Offsets = gatherOffsets(sources, refs, starts)
		if out.Type.Atomic() {
			out.Data = gatherBytes(sources, refs, starts, out.Offsets)
			return
		}
		elements := make([]Ref, 0, out.Offsets[out.Len])
		for i, ref := range refs {
			for j := range out.Offsets[i+1] - out.Offsets[i] {
				elements = append(elements, Ref{ref.Source, starts[i] + j})
			}
		}
		refs = elements
	}
	children := make([]Batch, len(sources))
	for i, source := range sources {
		children[i] = source.Children
	}
	out.Children = Gather(children, refs)
}

// gatherOffsets is a pass of its own so that its cache misses overlap.
func gatherOffsets(sources []*Vector, refs []Ref, starts []int32) []int32 {
	all := make([][]int32, len(sources))
	for i, source := range sources {
		all[i] = source.Offsets
	}
	offsets, end := Alloc[int32](len(refs)+1), 0
	offsets[0] = 0
	ends, starts := offsets[1:][:len(refs)], starts[:len(refs)]
	for i, ref := range refs {
		pair := all[ref.Source][ref.Row : ref.Row+2]
		end += int(pair[1] - pair[0])
		starts[i], ends[i] = pair[0], int32(end)
	}
	checkOffset(end)
	return offsets
}

// gatherBytes copies short values as whole blocks, which beats a call to
// memmove; the next value overwrites the excess.
func gatherBytes(sources []*Vector, refs []Ref, starts, offsets []int32) []byte {
	const block = 16
	all := make([][]byte, len(sources))
	for i, source := range sources {
		all[i] = source.Data
	}
	total := int(offsets[len(refs)])
	out := Alloc[byte](total + 3*block)
	long := total > block*len(refs)
	for i, ref := range refs {
		if long && i%warmRows == 0 {
			warm(all, refs[i:min(i+warmRows, len(refs))], starts[i:], offsets[i:])
		}
		from, to := all[ref.Source][starts[i]:], out[offsets[i]:]
		switch n := offsets[i+1] - offsets[i]; {
		case n <= block && len(from) >= block:
			*(*[block]byte)(to) = *(*[block]byte)(from)
		case n <= 3*block && len(from) >= 3*block:
			a, b := (*[3 * block]byte)(to), (*[3 * block]byte)(from)
			*(*[block]byte)(a[:]) = *(*[block]byte)(b[:])
			*(*[block]byte)(a[block:]) = *(*[block]byte)(b[block:])
			*(*[block]byte)(a[2*block:]) = *(*[block]byte)(b[2*block:])
		default:
			copy(to, from[:n])
		}
	}
	return out[:total]
}

const warmRows = 64

// warm loads a byte from each end of some values. In this tight loop their cache
// misses overlap, whereas the copies would wait for them one by one.
//
//go:noinline
func warm(all [][]byte, refs []Ref, starts, offsets []int32) (sum byte) {
	for i, ref := range refs {
		if n := offsets[i+1] - offsets[i]; n > 0 {
			value := all[ref.Source][starts[i]:]
			sum += value[0] + value[n/2] + value[n-1]
		}
	}
	return sum
}

// Warm reads a vector into the cache from front to back, which the hardware does
// many times faster than a gather's random reads would.
//
//go:noinline
func (v *Vector) Warm() (sum byte) {
	const cacheLine = 64
	data := v.Data
	if v.Offsets != nil && v.Children == nil {
		data = data[v.Offsets[0]:v.Offsets[v.Len]]
	}
	for _, buffer := range [][]byte{v.Valid, View[byte](v.Offsets), data} {
		for i := 0; i < len(buffer); i += cacheLine {
			sum += buffer[i]
		}
	}
	return sum
}

// Repeat returns n copies of one row of v.
func (v *Vector) Repeat(row, n int) *Vector {
	refs := Alloc[Ref](n)
	defer Free(refs)
	for i := range refs {
		refs[i] = Ref{Row: int32(row)}
	}
	return GatherVectors([]*Vector{v}, refs)
}
