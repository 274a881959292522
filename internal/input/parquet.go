package input

import (
	"context"
	"errors"
	"iter"

	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/parquetfile"
)

func (c *content) openParquet(ctx context.Context) (*typedInput, error) {
	stored, err := c.seekable(ctx)
	if err != nil {
		return nil, err
	}
	file, err := parquetfile.Open(ctx, stored, c.source.Name)
	if err != nil {
		return nil, asInputFault(err)
	}
	in := &typedInput{rows: file.Rows()}
	if in.fields, err = file.Fields(); err != nil {
		return nil, asInputFault(err)
	}
	in.read = func(ctx context.Context, fields []int, workers int) iter.Seq2[column.Batch, error] {
		opts := parquetfile.ReadOptions{Workers: workers}
		for _, i := range fields {
			opts.Fields = append(opts.Fields, in.fields[i])
		}
		return func(yield func(column.Batch, error) bool) {
			for batch, err := range file.Read(ctx, opts) {
				if !yield(batch, asInputFault(err)) {
					return
				}
			}
		}
	}
	return in, nil
}

// asInputFault blames a damaged file on the input rather than on the table.
func asInputFault(err error) error {
	if errors.Is(err, errs.ErrCorrupt) {
		return errs.Rejected("%v", err)
	}
	return err
}
