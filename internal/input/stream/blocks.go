package stream

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/lake/lake/internal/parallel"
)

const (
	// MaxRecord is the size of the largest record.
	MaxRecord = 64 << 20
	// BlockSize is the usual size of a block.
	BlockSize = 1 << 20
	// linger is how long records that have arrived on a pipe wait for company.
	linger = 50 * time.Millisecond
)

// Block is a run of whole records.
type Block struct {
	Text []byte
	Line int64 // where Text begins, counted from 1
}

// Cutter returns the length of the whole records with which text begins.
type Cutter func(text []byte) int

// AtLineEnd cuts records that are lines.
func AtLineEnd(text []byte) int {
	n := len(text)
	for n > 0 && text[n-1] != '\n' && text[n-1] != '\r' {
		n--
	}
	return n
}

// CountLines counts the line ends in text: LF, CRLF and CR.
func CountLines(text []byte) int64 {
	n := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(n)
}

// Blocks cuts the feed, which is at the given line, into blocks of about size bytes.
func (f *Feed) Blocks(ctx context.Context, cut Cutter, line int64, size int) iter.Seq2[Block, error] {
	return parallel.Sequence(func(emit func(Block) bool) error {
		afterCR := false
		for want := size; len(f.window) > 0 || !f.Ended(); {
			if afterCR && len(f.window) > 0 {
				if afterCR = false; f.window[0] == '\n' {
					f.Take(1)
					continue
				}
			}
			n := len(f.window)
			if n > want || !f.Ended() || f.partial {
				n = cut(f.window[:min(n, want)])
			}
			switch {
			case n > 0:
				block := Block{f.Take(n), line}
				want, line, afterCR = size, line+CountLines(block.Text), block.Text[n-1] == '\r'
				if !emit(block) {
					return nil
				}
			case len(f.window) >= want && want >= MaxRecord:
				return ContentError(fmt.Sprintf("the row at line %d is over the limit of %d MiB: look there for a quote or bracket that is never closed",
					line, MaxRecord>>20))
			case len(f.window) >= want:
				want = min(4*want, MaxRecord)
			case f.partial:
				return nil
			default:
				if err := f.Fill(ctx, want, linger); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Map parses the blocks on several goroutines, and yields the results in order.
// The blocks must end when the context given to them does.
func Map[T any](ctx context.Context, workers int, blocks func(context.Context) iter.Seq2[Block, error], parse func(Block) T) iter.Seq2[T, error] {
	type future struct {
		value T
		err   error
		done  chan struct{}
	}
	return parallel.Sequence(func(emit func(T) bool) error {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		futures, slots := make(chan *future, workers+1), make(chan struct{}, workers)
		var failure error // written before futures closes
		running.Go(func() {
			defer close(futures)
			failure = parallel.Guard(func() error {
				for block, err := range blocks(ctx) {
					if err != nil {
						return err
					}
					f := &future{done: make(chan struct{})}
					select {
					case futures <- f:
					case <-ctx.Done():
						return ctx.Err()
					}
					slots <- struct{}{}
					running.Go(func() {
						f.err = parallel.Guard(func() error { f.value = parse(block); return nil })
						<-slots
						close(f.done)
					})
				}
				return nil
			})
		})
		for f := range futures {
			if <-f.done; f.err != nil || !emit(f.value) {
				return f.err
			}
		}
		return failure
	})
}
