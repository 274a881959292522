package marker

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/storage"
)

// Merge writes the union of the inputs as a new file, and keeps its parts. It
// needs a few megabytes for each input, whatever their sizes.
func (c *Cache) Merge(ctx context.Context, store storage.Store, inputs []File, path string) (File, error) {
	runs := make([]*run, len(inputs))
	for i, f := range inputs {
		runs[i] = &run{scanner: scanner{source: source{File: f, store: store, cache: c}}, keys: column.New(format.Bytes())}
		defer runs[i].close()
	}
	return c.create(ctx, store, path, func(w *Writer) error { return unite(ctx, w, runs) })
}

// run is an input of a merge, standing at key.
type run struct {
	scanner
	keys *column.Vector
	row  int
	key  []byte
}

func (r *run) advance(ctx context.Context) (more bool, err error) {
	if r.row++; r.row >= r.keys.Len {
		if err := r.next(ctx, r.keys); err != nil || r.keys.Len == 0 {
			return false, err
		}
		r.row = 0
	}
	r.key = r.keys.Bytes(r.row)
	return true, nil
}

func unite(ctx context.Context, w *Writer, runs []*run) error {
	var heap []*run
	for _, r := range runs {
		if more, err := r.advance(ctx); err != nil {
			return err
		} else if more {
			heap = append(heap, r)
		}
	}
	slices.SortFunc(heap, func(a, b *run) int { return bytes.Compare(a.key, b.key) })
	for len(heap) > 0 && w.err == nil {
		w.add(heap[0].key)
		if more, err := heap[0].advance(ctx); err != nil {
			return err
		} else if !more {
			heap[0] = heap[len(heap)-1]
			heap = heap[:len(heap)-1]
		}
		siftDown(heap)
	}
	return w.err
}

func siftDown(heap []*run) {
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && bytes.Compare(heap[child+1].key, heap[child].key) < 0 {
			child++
		}
		if bytes.Compare(heap[i].key, heap[child].key) <= 0 {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

const (
	minMergeFiles, maxMergeFiles = 6, 32
	// tinyBytes is the least that a file counts for: below it, a file costs
	// requests rather than bytes.
	tinyBytes = 32 << 10
	// A merge must make a file this many times its largest input, so a key is
	// rewritten a logarithmic number of times. A crowded bucket settles for less.
	mergeGrowth, crowdedGrowth = 4, 2
	crowdedFiles               = 14
)

// PickMerge returns the positions, rising, of the files of a bucket that should
// be merged now, or nil.
func PickMerge(files []File) []int {
	order := make([]int, len(files))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(files[a].Size, files[b].Size) })
	growth := int64(mergeGrowth)
	if len(files) >= crowdedFiles {
		growth = crowdedGrowth
	}
	picked, total := 0, int64(0)
	for i, position := range order[:min(len(order), maxMergeFiles)] {
		size := max(files[position].Size, tinyBytes)
		if total += size; i+1 >= minMergeFiles && total/growth >= size {
			picked = i + 1
		}
	}
	if picked == 0 {
		return nil
	}
	return slices.Sorted(slices.Values(order[:picked]))
}
