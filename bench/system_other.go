//go:build !linux

package main

import "os"

func lifetimePeakBytes(*os.ProcessState) int64 { return 0 }

func flushDisks() {}
