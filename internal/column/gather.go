package column

import (
	"bytes"
	"math"
	"slices"

	"github.com/lake/lake/internal/simd"
)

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
	// Rows come from several sources in each one's order, which the kernels prefetch.
	if rows <= 4*len(refs) && (len(sources) == 1 || !simd.AVX2) {
		for _, source := range sources {
			source.warm()
		}
	}
	out := &Vector{Type: t, Len: len(refs), Valid: gatherValid(sources, refs)}
	switch width := Width(t); {
	case width > 0:
		all := make([]fixedSource, len(sources))
		for i, source := range sources {
			all[i] = fixedSource{source.Data[:source.Len*width], source.Len}
		}
		out.Data = gatherFixed(all, refs, width)
	case t.Atomic():
		gatherBytes(out, sources, refs)
	default:
		gatherNested(out, sources, refs)
	}
	return out
}

// fixedSource takes 32 bytes, as the kernels assume.
type fixedSource struct {
	data []byte
	rows int
}

var allValid = bytes.Repeat([]byte{1}, 16<<10)

func gatherValid(sources []*Vector, refs []Ref) []byte {
	if !slices.ContainsFunc(sources, func(v *Vector) bool { return v.Valid != nil }) {
		return nil
	}
	masks, ones := make([]fixedSource, len(sources)), allValid
	for i, source := range sources {
		mask := source.Valid
		if mask == nil {
			if source.Len > len(ones) {
				ones = bytes.Repeat([]byte{1}, source.Len)
			}
			mask = ones
		}
		masks[i] = fixedSource{mask[:source.Len], source.Len}
	}
	valid := gatherFixed(masks, refs, 1)
	if bytes.IndexByte(valid, 0) < 0 {
		Free(valid)
		return nil
	}
	return valid
}

func gatherFixed(sources []fixedSource, refs []Ref, width int) []byte {
	switch width {
	case 1:
		return gatherAs[uint8](sources, refs, gather1AVX2)
	case 2:
		return gatherAs[uint16](sources, refs, nil)
	case 4:
		return gatherAs[uint32](sources, refs, gather4AVX2)
	case 8:
		return gatherAs[uint64](sources, refs, gather8AVX2)
	default:
		return gatherAs[[2]uint64](sources, refs, gather16AVX2)
	}
}

func gatherAs[T any](sources []fixedSource, refs []Ref, kernel func([]byte, []fixedSource, []Ref) int) []byte {
	out := Alloc[T](len(refs))[:len(refs)]
	switch {
	case len(sources) == 1:
		values := View[T](sources[0].data)
		for i, ref := range refs {
			out[i] = values[ref.Row]
		}
	case simd.AVX2 && kernel != nil && kernel(View[byte](out), sources, refs) == len(refs):
	default:
		values := make([][]T, len(sources))
		for i, source := range sources {
			values[i] = View[T](source.data)
		}
		for i, ref := range refs {
			out[i] = values[ref.Source][ref.Row]
		}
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
	all, rows, size := make([]byteSource, len(sources)), 1, 0
	for i, source := range sources {
		all[i] = byteSource{source.Offsets, source.Data}
		rows, size = rows+source.Len, size+int(source.Offsets[source.Len]-source.Offsets[0])
	}
	expected := size * len(refs) / rows
	data, ends := Alloc[byte](expected+expected/32+2*slack), Alloc[int32](len(refs)+1)
	ends[0] = 0
	for done := 0; ; {
		data = data[:min(cap(data), math.MaxInt32)]
		if done += copyAll(data, ends[done:], all, refs[done:]); done == len(refs) {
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

// copyAll is copyValues, by the kernel where that can be.
func copyAll(data []byte, offsets []int32, all []byteSource, refs []Ref) (done int) {
	if !simd.AVX2 {
		return copyValues(data, offsets, all, refs)
	}
	for {
		done += copyValuesAVX2(data, offsets[done:len(refs)+1], all, refs[done:])
		if done == len(refs) || copyValues(data, offsets[done:], all, refs[done:done+1]) == 0 {
			return done
		}
		done++
	}
}

// copyValues appends values at offsets[0] while they fit, and says how many did.
func copyValues(data []byte, offsets []int32, all []byteSource, refs []Ref) int {
	end, room, ends := int(offsets[0]), len(data)-slack, offsets[1:][:len(refs)]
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
	if width := Width(v.Type); width > 0 && !v.IsNull(row) {
		data := Alloc[byte](n * width)
		for done := copy(data, v.Data[row*width:][:width]); done < len(data); {
			done += copy(data[done:], data[:done])
		}
		return &Vector{Type: v.Type, Len: n, Data: data}
	}
	refs := Alloc[Ref](n)
	defer Free(refs)
	for i := range refs {
		refs[i] = Ref{Row: int32(row)}
	}
	return GatherVectors([]*Vector{v}, refs)
}
