package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/lake/lake"
	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/reader"
	"github.com/lake/lake/writer"
)

// lakePeer is the library, in this process, with default settings.
type lakePeer struct {
	data     *dataset
	profiles string
	held     map[*input][]arrow.Record
	// touched keeps the compiler from dropping a scan's reads.
	touched uint64
}

func startLake(s *settings, d *dataset) (peer, error) {
	return &lakePeer{data: d, profiles: s.profiles, held: map[*input][]arrow.Record{}}, nil
}

func (p *lakePeer) hold(s *stage) error {
	for _, in := range s.inputs {
		p.held[in] = in.records()
	}
	return nil
}

func (p *lakePeer) create(table string) error {
	schema, err := format.ParseCreateTable(p.data.lakeDDL())
	if err == nil {
		_, err = lake.Create(context.Background(), table, schema)
	}
	return err
}

func (p *lakePeer) run(table string, s *stage) (_ sample, err error) {
	runtime.GC()
	if p.profiles != "" {
		var profile io.Closer
		if profile, err = startProfile(p.profiles, p.data.name+" "+s.name); err != nil {
			return sample{}, err
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, profile.Close())
		}()
	}
	return measure(os.Getpid(), func() (rows int64, err error) {
		if s.action == scan {
			err = scanLake(table, func(record arrow.Record) error {
				rows += record.NumRows()
				p.touch(record)
				return nil
			})
			return rows, err
		}
		return 0, p.change(context.Background(), table, s)
	})
}

// startProfile replaces the profile of an earlier round.
func startProfile(dir, step string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	f, err := os.Create(filepath.Join(dir, strings.ReplaceAll(step, " ", "-")+".prof"))
	if err != nil {
		return nil, err
	}
	return f, pprof.StartCPUProfile(f)
}

func (p *lakePeer) change(ctx context.Context, table string, s *stage) error {
	t, err := lake.Open(ctx, table)
	if err != nil {
		return err
	}
	switch {
	case s.action == compact:
		_, err := t.Compact(ctx, lake.CompactOptions{Full: true})
		return err
	case p.data.dedupLog:
		a, err := t.NewAppender(ctx, writer.Options{})
		if err != nil {
			return err
		}
		return errors.Join(commitEach(ctx, p, s, a.Append, a.Commit), a.Close())
	default:
		w, err := t.NewWriter(ctx, writer.Options{})
		if err != nil {
			return err
		}
		return errors.Join(commitEach(ctx, p, s, w.Upsert, w.Commit), w.Close())
	}
}

func commitEach[Result any](
	ctx context.Context, p *lakePeer, s *stage,
	add func(context.Context, arrow.Record) error, commit func(context.Context) (Result, error),
) error {
	for _, in := range s.inputs {
		for _, record := range p.held[in] {
			if err := add(ctx, record); err != nil {
				return err
			}
		}
		if _, err := commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

func scanLake(table string, visit func(arrow.Record) error) error {
	ctx := context.Background()
	t, err := lake.Open(ctx, table)
	if err != nil {
		return err
	}
	for record, err := range t.Scan(ctx, reader.Options{}) {
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// touch reads what Java's scan does: every number, and where every string ends.
func (p *lakePeer) touch(record arrow.Record) {
	var sum uint64
	for _, values := range record.Columns() {
		width := arrow.Int32SizeBytes
		if _, text := values.(*array.String); !text {
			width = values.DataType().(arrow.FixedWidthDataType).Bytes()
		}
		data := values.Data()
		for _, word := range column.View[uint32](data.Buffers()[1].Bytes()[data.Offset()*width:][:data.Len()*width]) {
			sum += uint64(word)
		}
	}
	p.touched += sum
}

func (p *lakePeer) verify(table string) (s checksum, err error) {
	err = scanLake(table, s.addRecord)
	return s, err
}

func (p *lakePeer) Close() error { return nil }
