package parquetfile

import (
	"context"
	"sync"

	"github.com/lake/lake/internal/column"
)

// scanDepth is how many batches a column may be ahead, so that workers have
// other columns to go on with while one is slow.
const scanDepth = 4

// scan shares the decoding of columns between the consumer and other workers.
type scan struct {
	ctx     context.Context
	lanes   []lane
	depth   int
	workers sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	stopped bool
}

// lane is a column with the vectors that wait for the consumer.
type lane struct {
	reader     *columnReader
	ready      []*column.Vector
	busy, done bool
	err        error // comes after what is ready
}

func startScan(ctx context.Context, columns []*columnReader, workers int) *scan {
	s := &scan{ctx: ctx, lanes: make([]lane, len(columns)), depth: 1}
	s.changed.L = &s.mu
	for i, c := range columns {
		s.lanes[i].reader = c
	}
	if workers > 1 {
		s.depth = scanDepth
	}
	for range min(workers-1, len(columns)) {
		s.workers.Go(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			for !s.stopped {
				s.work()
			}
		})
	}
	return s
}

// work decodes a vector of the column that is furthest behind, or else waits
// for a change. The caller holds the lock.
func (s *scan) work() {
	var chosen *lane
	for i := range s.lanes {
		if l := &s.lanes[i]; !l.busy && !l.done && len(l.ready) < s.depth && (chosen == nil || len(l.ready) < len(chosen.ready)) {
			if chosen = l; len(l.ready) == 0 {
				break
			}
		}
	}
	if chosen == nil {
		s.changed.Wait()
		return
	}
	chosen.busy = true
	s.mu.Unlock()
	v, err := chosen.reader.next(s.ctx)
	s.mu.Lock()
	chosen.busy, chosen.done, chosen.err = false, v == nil, err
	if v != nil {
		chosen.ready = append(chosen.ready, v)
	}
	s.changed.Broadcast()
}

// next returns nil after the last batch.
func (s *scan) next() (column.Batch, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.lanes {
		l := &s.lanes[i]
		for len(l.ready) == 0 && !l.done {
			s.work()
		}
		if len(l.ready) == 0 {
			return nil, l.err
		}
	}
	batch := make(column.Batch, len(s.lanes))
	for i := range s.lanes {
		l := &s.lanes[i]
		batch[i] = l.ready[0]
		l.ready = append(l.ready[:0], l.ready[1:]...)
	}
	s.changed.Broadcast()
	return batch, nil
}

// stop waits for the workers, and frees what the consumer did not take.
func (s *scan) stop() {
	s.mu.Lock()
	s.stopped = true
	s.changed.Broadcast()
	s.mu.Unlock()
	s.workers.Wait()
	for _, l := range s.lanes {
		column.Batch(l.ready).Recycle()
		l.reader.free()
	}
}
