package main

import (
	"os"
	"runtime/debug"

	"github.com/lake/lake"
	"github.com/lake/lake/internal/options"
)

// readingMemory is the soft limit for commands that hold no write buffer.
const readingMemory = 200 << 20

// limitMemory lets the heap grow freely up to a soft limit, unless the user has
// tuned the collector.
func limitMemory(bytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(bytes)
		debug.SetGCPercent(400)
	}
}

// allowWriting raises the limit by the table's write buffer and what flushing it takes.
func allowWriting(table *lake.Table) {
	if config, err := options.Parse(table.Schema().Options, false); err == nil {
		limitMemory(readingMemory + config.WriteBufferSize*5/4)
	}
}
