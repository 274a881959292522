package reader

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// RecordReader returns the rows in the form that other Arrow libraries take.
// The caller must Release it.
func (p *Plan) RecordReader(ctx context.Context) array.RecordReader {
	r := &recordReader{schema: p.Schema()}
	r.references.Store(1)
	r.next, r.stop = iter.Pull2(p.Records(ctx))
	return r
}

type recordReader struct {
	references atomic.Int64
	schema     *arrow.Schema
	next       func() (arrow.Record, error, bool)
	stop       func()
	record     arrow.Record
	err        error
}

func (r *recordReader) Schema() *arrow.Schema { return r.schema }
func (r *recordReader) Record() arrow.Record  { return r.record }
func (r *recordReader) Err() error            { return r.err }
func (r *recordReader) Retain()               { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.stop()
		r.record = nil
	}
}

func (r *recordReader) Next() bool {
	record, err, ok := r.next()
	if r.record = record; err != nil {
		r.err = err
	}
	return ok && err == nil
}
