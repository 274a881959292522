package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack is only a hint: the Sync that follows reports any failure.
func startWriteBack(f *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
