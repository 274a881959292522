//go:build !linux

package storage

import "os"

// startWriteBack does nothing: only Linux can start write-back without waiting.
func startWriteBack(*os.File, int64, int64) {}

func openFile(name string, flag int) (*os.File, error) { return os.OpenFile(name, flag, 0o666) }

func syncFile(f *os.File) error { return f.Sync() }
