package lake_test

import (
	"github.com/lake/lake/internal/appendlog"
	lt "github.com/lake/lake/internal/laketest"
)

// checkOffsets checks that each bucket's rows are numbered from 0 without a gap, as its markers say.
func checkOffsets(table *lt.Table) {
	table.T.Helper()
	for _, b := range table.Buckets() {
		next := int64(0)
		for _, f := range appendlog.InOrder(b.Files) {
			if f.MinSequence != next || f.MaxSequence != next+f.Rows-1 {
				table.T.Fatalf("%s has %d rows at offsets %d to %d, want them from %d", f.Name, f.Rows, f.MinSequence, f.MaxSequence, next)
			}
			next += f.Rows
		}
		if covered := appendlog.NextOffset(table.Head().Layout, b); covered != next {
			table.T.Fatalf("markers cover %d offsets of %d", covered, next)
		}
	}
}
