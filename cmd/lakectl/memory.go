package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/lake/lake"
	"github.com/lake/lake/internal/options"
)

// readingMemory is the allowance of commands that hold no write buffer.
const readingMemory = 200 << 20

var memoryAllowance atomic.Int64

// tuneCollector lets the heap grow freely up to a soft limit, unless the user
// has tuned it. The limit yields to memory that is really in use, so that work
// that needs more is not spent collecting.
func tuneCollector() {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(readingMemory)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(50 * time.Millisecond) {
			metrics.Read(live)
			debug.SetMemoryLimit(max(readingMemory, memoryAllowance.Load(), int64(live[0].Value.Uint64())*5/4))
		}
	}()
}

// allowWriting makes room for the table's write buffer and what flushing it takes.
func allowWriting(table *lake.Table) {
	if config, err := options.Parse(table.Schema().Options, false); err == nil {
		memoryAllowance.Store(readingMemory + config.WriteBufferSize*5/4)
	}
}
