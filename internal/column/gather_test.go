package column_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
)

func TestGatheringOnlyTheLongValuesGrowsTheOutput(t *testing.T) {
	v, long := column.New(format.String()), strings.Repeat("x", 5000)
	v.AppendValue(long)
	for range 1000 {
		v.AppendValue("")
	}
	got := v.Take([]int32{1, 0, 0, 2, 0})
	for i, want := range []string{"", long, long, "", long} {
		if got.Value(i) != want {
			t.Errorf("row %d has %d bytes", i, len(got.Bytes(i)))
		}
	}
}

// BenchmarkGather reads sorted pieces in merge order, as a flush does.
func BenchmarkGather(b *testing.B) {
	for _, width := range []int{0, 7, 38, 190} {
		for _, pieces := range []int{1, 5, 100} {
			b.Run(fmt.Sprint(width, "B/", pieces), func(b *testing.B) {
				const window = 16 << 10
				rng, rows := rand.New(rand.NewPCG(1, 1)), 64*window
				sources, refs := make([]*column.Vector, pieces), make([]column.Ref, rows)
				for i := range sources {
					if sources[i] = column.New(format.Bytes()); width == 0 {
						sources[i] = column.New(format.BigInt())
					}
				}
				for i := range refs {
					source := rng.IntN(pieces)
					if refs[i] = (column.Ref{Source: int32(source), Row: int32(sources[source].Len)}); width == 0 {
						sources[source].AppendInt(1)
					} else {
						sources[source].AppendBytes(make([]byte, width-rng.IntN(3)))
					}
				}
				for from := 0; b.Loop(); from = (from + window) % rows {
					column.GatherVectors(sources, refs[from:from+window]).Recycle()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/window, "ns/row")
			})
		}
	}
}
