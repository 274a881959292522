package sortkey

import (
	"bytes"
	"slices"

	"github.com/lake/lake/internal/column"
)

type mergeItem struct {
	word uint64
	ref  column.Ref
}

// Merge interleaves sorted, non-empty lists of keys. It returns every row in key
// order and the bounds of the groups of equal keys, both from [column.Alloc].
// Within a group, rows of one list keep their order.
//
// It merges the two shortest lists until one is left, so the usual shape, one
// large run and some small ones, costs little more than a pass over the large.
func Merge(lists []Keys) (refs []column.Ref, bounds []int32) {
	depth := sharedPrefix(lists)
	pending := make([][]mergeItem, len(lists))
	for i, list := range lists {
		pending[i] = itemsOf(list, int32(i), depth)
	}
	// tie orders byte strings whose words are equal.
	var tie func(a, b mergeItem) int
	if lists[0].bytes != nil {
		tie = func(a, b mergeItem) int {
			return bytes.Compare(lists[a.ref.Source].bytes.Bytes(int(a.ref.Row)), lists[b.ref.Source].bytes.Bytes(int(b.ref.Row)))
		}
	}
	for len(pending) > 1 {
		slices.SortStableFunc(pending, func(a, b []mergeItem) int { return len(b) - len(a) })
		last := len(pending) - 1
		pending = append(pending[:last-1], mergeTwo(pending[last-1], pending[last], tie))
	}
	items := pending[0]
	defer column.Free(items)
	refs, bounds = column.Alloc[column.Ref](len(items)), column.Alloc[int32](len(items)+1)
	refs[0], bounds[0] = items[0].ref, 0
	groups := 1
	for i := 1; i < len(items); i++ {
		refs[i], bounds[groups] = items[i].ref, int32(i)
		step := 0
		if items[i].word != items[i-1].word {
			step = 1
		}
		if tie != nil && step == 0 && tie(items[i-1], items[i]) != 0 {
			step = 1
		}
		groups += step
	}
	bounds[groups] = int32(len(items))
	return refs, bounds[:groups+1]
}

// sharedPrefix counts the leading bytes that all keys have in common.
func sharedPrefix(lists []Keys) int {
	if lists[0].bytes == nil {
		return 0
	}
	prefix := lists[0].bytes.Bytes(0)
	for _, list := range lists {
		for _, key := range [][]byte{list.bytes.Bytes(0), list.bytes.Bytes(list.Len() - 1)} {
			n := 0
			for n < len(key) && n < len(prefix) && key[n] == prefix[n] {
				n++
			}
			prefix = prefix[:n]
		}
	}
	return len(prefix)
}

func itemsOf(list Keys, source int32, depth int) []mergeItem {
	items := column.Alloc[mergeItem](list.Len())
	for i, word := range list.words {
		items[i] = mergeItem{word, column.Ref{Source: source, Row: int32(i)}}
	}
	if list.bytes != nil {
		for i := range items {
			key := list.bytes.Bytes(i)
			items[i] = mergeItem{wordOf(key[min(depth, len(key)):]), column.Ref{Source: source, Row: int32(i)}}
		}
	}
	return items
}

// mergeTwo frees its inputs. Its choice of side compiles to conditional moves,
// since no predictor can guess it.
func mergeTwo(a, b []mergeItem, tie func(a, b mergeItem) int) []mergeItem {
	defer column.Free(a)
	defer column.Free(b)
	out := column.Alloc[mergeItem](len(a) + len(b))
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		pair, side := [2]mergeItem{a[i], b[j]}, 0
		if pair[1].word < pair[0].word {
			side = 1
		}
		if tie != nil && pair[0].word == pair[1].word && tie(pair[1], pair[0]) < 0 {
			side = 1
		}
		out[i+j] = pair[side&1]
		i, j = i+1-side, j+side
	}
	copy(out[i+j:], a[i:])
	copy(out[len(a)+j:], b[j:])
	return out
}

// Search returns the first position in sorted byte strings, from on, whose key
// is not below key, and whether it equals key. It gallops, so a pass of rising
// searches costs no more than a merge.
func Search(sorted *column.Vector, from int, key []byte) (int, bool) {
	low, step := from, 1
	for ; low+step <= sorted.Len && bytes.Compare(sorted.Bytes(low+step-1), key) < 0; step *= 2 {
		low += step
	}
	for high := min(low+step-1, sorted.Len); low < high; {
		if middle := (low + high) / 2; bytes.Compare(sorted.Bytes(middle), key) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < sorted.Len && bytes.Equal(sorted.Bytes(low), key)
}

// Distinct returns the distinct keys of the rows of b, encoded and sorted, and
// the first row that holds each.
func Distinct(b column.Batch) (keys *column.Vector, rows []int32) {
	encoded := Bytes(b)
	defer encoded.Recycle()
	order, bounds := Sort(OfBytes(encoded))
	defer column.Free(order)
	rows = bounds[:len(bounds)-1]
	for g, start := range rows {
		rows[g] = order[start]
	}
	return encoded.Take(rows), rows
}
