package input

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/cast"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/input/csvscan"
	"github.com/lake/lake/internal/input/stream"
	"github.com/lake/lake/internal/storage"
	"github.com/lake/lake/internal/valuetext"
)

// typedInput is Parquet or Arrow.
type typedInput struct {
	fields []format.Field
	// untyped says, for each field that has no type of ours, why not.
	untyped map[int]error
	// rows is -1 if progress is better told by the bytes read.
	rows int64
	// shared tells that batches are slices of larger ones, and so cannot be recycled.
	shared bool
	// read yields the chosen fields.
	read func(ctx context.Context, fields []int, workers int) iter.Seq2[column.Batch, error]
}

// openTyped leaves a pipe such that it can be opened again.
func (c *content) openTyped(ctx context.Context) (in *typedInput, err error) {
	if c.format == Parquet {
		in, err = c.openParquet(ctx)
	} else {
		in, err = c.openArrow(ctx)
	}
	if err == nil && len(in.fields) > csvscan.MaxCells {
		return nil, stream.ContentError(fmt.Sprintf("its %d columns are over the limit of %d", len(in.fields), csvscan.MaxCells))
	}
	return in, err
}

func (c *content) profileColumnar(ctx context.Context, ignoreUntyped bool) (*profile, error) {
	in, err := c.openTyped(ctx)
	if err != nil {
		return nil, err
	}
	var p profile
	for i, f := range in.fields {
		if in.untyped[i] == nil {
			p.member(f.Name).declare(f.Type.OrNull())
		} else if !ignoreUntyped {
			return nil, fmt.Errorf("column %q: %w; leave it out with --ignore-unknown-columns", f.Name, in.untyped[i])
		}
	}
	return &p, nil
}

func (c *content) readColumnar(ctx context.Context, to *destination, emit func(Chunk) bool) error {
	in, err := c.openTyped(ctx)
	if err != nil {
		return err
	}
	holders, err := to.match(namesOf(in.fields))
	if err != nil {
		return stream.ContentError(err.Error())
	}
	var chosen, targets []int
	for i, holder := range holders {
		if err := in.untyped[holder]; err != nil {
			return fmt.Errorf("column %q: %w", in.fields[holder].Name, err)
		} else if holder >= 0 {
			chosen, targets = append(chosen, holder), append(targets, i)
		}
	}
	var done int64
	for batch, err := range in.read(ctx, chosen, to.Workers) {
		if err != nil {
			return err
		}
		if batch.Len() == 0 && to.EmptyBatch != nil {
			if err := to.EmptyBatch(); err != nil {
				return err
			}
		}
		from := &batchOrigin{file: c.source.Name, first: done + 1, batch: batch}
		for _, i := range targets {
			from.names = append(from.names, to.fields[i].Name)
		}
		chunk, err := from.convert(to, targets)
		if err != nil {
			return err
		}
		if in.shared {
			chunk.Columns = chunk.Columns.Clone()
		}
		if done += int64(batch.Len()); in.rows > 0 && c.file != nil {
			c.read.Store(int64(float64(c.source.Size) * min(1, float64(done)/float64(in.rows))))
		}
		if c.report(to.settings); chunk.Columns.Len() > 0 && !emit(chunk) {
			return nil
		}
	}
	c.read.Store(max(c.read.Load(), c.source.Size))
	c.report(to.settings)
	return nil
}

// batchOrigin is a batch as its file holds it.
type batchOrigin struct {
	file  string
	first int64
	names []string
	batch column.Batch
	good  []int32 // the rows that the chunk has; nil for all
}

func (o *batchOrigin) convert(to *destination, targets []int) (Chunk, error) {
	rows := o.batch.Len()
	vectors, faults := make([]*column.Vector, len(to.fields)), map[int]error{}
	for i, target := range targets {
		field := to.fields[target]
		v, err := cast.Input(o.batch[i], field.Type.OrNull(), func(row int, reason string) {
			if faults[row] == nil {
				faults[row] = inColumn(field.Name, stream.ContentError(reason))
			}
		})
		if err != nil {
			return Chunk{}, errs.Rejected("%s, column %q: %v", o.file, field.Name, err)
		}
		if vectors[target] = v; to.isKind(target) {
			checkKinds(v, 0, field.Name, faults)
		}
	}
	for _, row := range slices.Sorted(maps.Keys(faults)) {
		if err := to.refuse([]*BadRow{newBadRow(o.locate(row), o.raw(row), faults[row])}); err != nil {
			return Chunk{}, err
		}
	}
	if len(faults) > 0 {
		o.good = goodRows(rows, faults)
		keepRows(vectors, o.good)
		return to.chunk(vectors, len(o.good), o), nil
	}
	return to.chunk(vectors, rows, o), nil
}

func (o *batchOrigin) forget() {}

func (o *batchOrigin) index(row int) int {
	if o.good != nil {
		return int(o.good[row])
	}
	return row
}

func (o *batchOrigin) locate(row int) Position {
	return Position{File: o.file, Row: o.first + int64(o.index(row))}
}

func (o *batchOrigin) raw(row int) []byte {
	text := []byte{'{'}
	for i, v := range o.batch {
		text = append(valuetext.AppendQuoted(text, o.names[i]), ':')
		text = append(valuetext.AppendJSON(text, v, o.index(row)), ',')
	}
	text[len(text)-1] = '}'
	return text
}

// spool is a temporary copy of input that cannot be read at any offset.
type spool struct {
	file   *os.File
	size   int64
	linked bool
}

// seekable returns the content for reading at any offset.
func (c *content) seekable(ctx context.Context) (storage.File, error) {
	if c.file != nil {
		return c.file, nil
	}
	if c.spool == nil {
		file, err := os.CreateTemp("", "lake-input-")
		if err != nil {
			return nil, fmt.Errorf("make a temporary copy: %w", err)
		}
		// Where an open file can be removed, not even a kill leaves it behind.
		c.spool = &spool{file: file, linked: os.Remove(file.Name()) != nil}
		if c.spool.size, err = io.Copy(file, c.feed.Reader(ctx)); err != nil {
			return nil, err
		}
	}
	return section{io.NewSectionReader(c.spool.file, 0, c.spool.size), func() error { return nil }}, nil
}

func (s *spool) remove() {
	if _ = s.file.Close(); s.linked {
		_ = os.Remove(s.file.Name())
	}
}
