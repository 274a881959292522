// Package load carries input files into tables: it feeds a writer, says where
// in its file a refused row stands, and decides when to commit.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/lake/lake"
	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/arrowconv"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/input"
	"github.com/lake/lake/internal/layout"
	"github.com/lake/lake/internal/options"
	"github.com/lake/lake/writer"
)

// Options say what a [Sink] does with its rows.
type Options struct {
	writer.Options
	// Batch is the number of a job's first commit. Each further one takes the next.
	Batch int64
	// Delete makes every row a delete.
	Delete bool
	// Rejects, if set, takes the bad rows, and the others are written.
	Rejects *Rejects
}

// tableWriter is what a Writer and an Appender share.
type tableWriter interface {
	Schema() *format.Schema
	Commit(context.Context) (writer.Result, error)
	CommitBatch(context.Context, int64) (writer.Result, error)
	Prepare(context.Context, string) (writer.Prepared, error)
	Close() error
}

// Sink writes to any kind of table. It is for one goroutine at a time.
type Sink struct {
	opts   Options
	writer tableWriter
	layout *layout.Layout

	chunk *input.Chunk // being written
	// Since the last commit, so many rows were given, and so many could not be read.
	pending, unreadable int64
}

// NewSink returns a sink, which the caller must close.
func NewSink(ctx context.Context, table *lake.Table, opts Options) (s *Sink, err error) {
	s = &Sink{opts: opts}
	opts.Reject = func(fault *writer.RowError) error {
		if s.chunk == nil {
			return fault
		}
		return s.opts.Rejects.add(s.chunk.BadRow(int(fault.Row-1), fault.Column, fault.Reason))
	}
	if len(table.Schema().PrimaryKey) > 0 || opts.Delete {
		s.writer, err = table.NewWriter(ctx, opts.Options)
	} else {
		s.writer, err = table.NewAppender(ctx, opts.Options)
	}
	if err != nil {
		return nil, err
	}
	if s.layout, err = layout.New(s.writer.Schema()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close drops uncommitted rows, and waits for any compaction. An error concerns only that.
func (s *Sink) Close() error { return s.writer.Close() }

// Add writes a record. Kinds may be nil.
func (s *Sink) Add(ctx context.Context, record arrow.Record, kinds []format.RowKind) error {
	s.pending += record.NumRows()
	switch w := s.writer.(type) {
	case *writer.Appender:
		return w.Append(ctx, record)
	case *writer.Writer:
		if s.opts.Delete {
			return w.Delete(ctx, record)
		} else if kinds != nil {
			return w.Apply(ctx, record, kinds)
		}
		return w.Upsert(ctx, record)
	}
	return nil
}

func (s *Sink) addChunk(ctx context.Context, chunk input.Chunk) error {
	defer chunk.Forget()
	if err := checkKinds(s.layout.Schema, chunk); err != nil {
		return err
	}
	err := withRecord(chunk, func(record arrow.Record) error {
		s.chunk = &chunk
		defer func() { s.chunk = nil }()
		return s.Add(ctx, record, chunk.Kinds)
	})
	if _, located := errors.AsType[*input.BadRow](err); !located && errors.Is(err, errs.ErrRejected) {
		return fmt.Errorf("%s: %w", chunk.Locate(0).File, err)
	}
	return err
}

// withRecord hands a chunk's columns over to a record, for the length of a call.
func withRecord(chunk input.Chunk, use func(arrow.Record) error) error {
	if err := arrowconv.CheckExportable(chunk.Columns); err != nil {
		return err
	}
	fields := slices.Clone(chunk.Fields)
	for i := range fields {
		fields[i].Type = fields[i].Type.OrNull()
	}
	return arrowconv.WithLent(arrowconv.Schema(fields), chunk.Columns.Len(), chunk.Columns, use)
}

func checkKinds(schema *format.Schema, chunk input.Chunk) error {
	if len(schema.PrimaryKey) > 0 {
		return nil
	}
	if row := slices.IndexFunc(chunk.Kinds, func(kind format.RowKind) bool { return kind != format.Insert }); row >= 0 {
		return errs.Unsupported("%s: the row kind %s is not supported on a table without a primary key, which takes only +I", chunk.Locate(row), chunk.Kinds[row])
	}
	return nil
}

// Commit makes the rows since the last commit visible.
func (s *Sink) Commit(ctx context.Context) (result writer.Result, err error) {
	if err := s.opts.Rejects.flush(); err != nil {
		return result, err
	}
	if s.opts.Job == "" {
		result, err = s.writer.Commit(ctx)
	} else {
		result, err = s.writer.CommitBatch(ctx, s.opts.Batch)
		s.opts.Batch++
	}
	result.Rows, result.Rejected = result.Rows+s.unreadable, result.Rejected+s.unreadable
	s.pending, s.unreadable = 0, 0
	return result, err
}

// Prepare writes the rows to files, for another process to commit.
func (s *Sink) Prepare(ctx context.Context, task string) (writer.Prepared, error) {
	if err := s.opts.Rejects.flush(); err != nil {
		return writer.Prepared{}, err
	}
	return s.writer.Prepare(ctx, task)
}

// target tells the reader of change events what it needs to know of a table.
func target(l *layout.Layout) input.Target {
	return input.Target{
		Key: l.Schema.PrimaryKey, Sequence: l.Config.SequenceFields,
		Retract: l.Config.Engine == options.Aggregation, NullKeeps: l.Config.Engine == options.PartialUpdate,
	}
}
