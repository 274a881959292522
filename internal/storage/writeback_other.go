//go:build !linux

package storage

import "os"

// startWriteBack does nothing: only Linux can start write-back without waiting.
func startWriteBack(*os.File, int64, int64) {}
