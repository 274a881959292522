package main

import (
	"os"
	"syscall"
)

func lifetimePeakBytes(ended *os.ProcessState) int64 {
	return ended.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// flushDisks keeps one step's unwritten pages from slowing the next.
func flushDisks() { syscall.Sync() }
