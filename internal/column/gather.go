package column

import "math"

// Ref names a row of one of several sources.
type Ref struct{ Source, Row int32 }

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
func (v *Vector) Take(rows []int32) *Vector { return Batch{v}.Take(rows)[0] }

// GatherVectors copies the named rows of at least one source into a new vector.
func GatherVectors(sources []*Vector, refs []Ref) *Vector {
	t, rows := sources[0].Type, 0
	for _, source := range sources {
		rows += source.Len
	}
	if rows <= 4*len(refs) {
		for _, source := range sources {
			source.warm()
		}
	}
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
		if t.Atomic() {
			gatherBytes(out, sources, refs)
		} else {
			gatherNested(out, sources, refs)
		}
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
	out := Alloc[T](len(refs))[:len(refs)]
	if len(sources) == 1 {
		values := Values[T](sources[0])
		for i, ref := range refs {
			out[i] = values[ref.Row]
		}
		return View[byte](out)
	}
	values := make([][]T, len(sources))
	for i, source := range sources {
		values[i] = Values[T](source)
	}
	for i, ref := range refs {
		out[i] = values[ref.Source][ref.Row]
	}
	return View[byte](out)
}

func gatherNested(out *Vector, sources []*Vector, refs []Ref) {
	if hasOffsets(out.Type) {
		var elements []Ref
		out.Offsets = append(Alloc[int32](len(refs) + 1)[:0], 0)
		for _, ref := range refs {
			offsets := sources[ref.Source].Offsets
			for element := offsets[ref.Row]; element < offsets[ref.Row+1]; element++ {
				elements = append(elements, Ref{ref.Source, element})
			}
			checkOffset(len(elements))
			out.Offsets = append(out.Offsets, int32(len(elements)))
		}
		refs = elements
	}
	children := make([]Batch, len(sources))
	for i, source := range sources {
		children[i] = source.Children
	}
	out.Children = Gather(children, refs)
}

// Short values are copied as whole blocks, which beats a call to memmove; the
// next value overwrites the excess.
const (
	block = 16
	slack = 3 * block
)

type byteSource struct {
	offsets []int32
	data    []byte
}

func gatherBytes(out *Vector, sources []*Vector, refs []Ref) {
	all, rows, bytes := make([]byteSource, len(sources)), 1, 0
	for i, source := range sources {
		all[i] = byteSource{source.Offsets, source.Data}
		rows, bytes = rows+source.Len, bytes+int(source.Offsets[source.Len]-source.Offsets[0])
	}
	expected := bytes * len(refs) / rows
	data, ends := Alloc[byte](expected+expected/32+2*slack), Alloc[int32](len(refs)+1)
	ends[0] = 0
	for done := 0; ; {
		data = data[:cap(data)]
		if done += copyValues(data, ends[done:], all, refs[done:]); done == len(refs) {
			break
		}
		next, used := refs[done], int(ends[done])
		need := used + len(sources[next.Source].Bytes(int(next.Row))) + slack
		checkOffset(need)
		grown := Alloc[byte](min(max(need, 2*len(data)), math.MaxInt32))
		copy(grown, data[:used])
		Free(data)
		data = grown
	}
	out.Data, out.Offsets = data[:ends[len(refs)]], ends
}

// copyValues appends values at offsets[0] while they fit, and says how many did.
func copyValues(data []byte, offsets []int32, all []byteSource, refs []Ref) int {
	end, room, ends := int(offsets[0]), min(len(data), math.MaxInt32)-slack, offsets[1:][:len(refs)]
	for i, ref := range refs {
		source := &all[ref.Source]
		start, stop := int(source.offsets[ref.Row]), int(source.offsets[ref.Row+1])
		n := stop - start
		if end+n > room {
			return i
		}
		if n <= slack && start+slack <= len(source.data) {
			to, from := (*[slack]byte)(data[end:end+slack]), (*[slack]byte)(source.data[start:start+slack])
			*(*[block]byte)(to[:]) = *(*[block]byte)(from[:])
			if n > block {
				*(*[block]byte)(to[block:]) = *(*[block]byte)(from[block:])
				*(*[block]byte)(to[2*block:]) = *(*[block]byte)(from[2*block:])
			}
		} else {
			copy(data[end:], source.data[start:stop])
		}
		end += n
		ends[i] = int32(end)
	}
	return len(refs)
}

// warm reads a vector into the cache from front to back, which the hardware does
// many times faster than a gather's random reads would.
//
//go:noinline
func (v *Vector) warm() (sum byte) {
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
