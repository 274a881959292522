package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

func TestQueueStructuresHaveTheKernelsLayout(t *testing.T) {
	var r aioRequest
	var e aioEvent
	got := [...]uintptr{unsafe.Offsetof(r.opcode), unsafe.Offsetof(r.file), unsafe.Offsetof(r.flags), unsafe.Sizeof(r), unsafe.Offsetof(e.result), unsafe.Sizeof(e)}
	if want := [...]uintptr{16, 20, 56, 64, 16, 32}; got != want {
		t.Errorf("offsets and sizes are %v, want %v", got, want)
	}
}

// unwrittenPages syncs a new file, and counts its pages that have yet to reach the device.
func unwrittenPages(name string, sync func(*os.File) error) (uint64, error) {
	f, err := os.Create(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if _, err := f.Write(make([]byte, 20_000)); err != nil {
		return 0, err
	}
	if err := sync(f); err != nil {
		return 0, err
	}
	var pages unix.Cachestat_t
	if unix.Cachestat(uint(f.Fd()), &unix.CachestatRange{}, &pages, 0) != nil {
		return 0, nil // before Linux 6.5 only the errors can be checked
	}
	return pages.Dirty + pages.Writeback, nil
}

func TestQueuedSyncsLeaveNoMoreUnwrittenThanFsync(t *testing.T) {
	for name, q := range map[string]*syncQueue{"queue": newSyncQueue(), "refused queue": {}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			want, err := unwrittenPages(filepath.Join(dir, "direct"), (*os.File).Sync)
			if err != nil {
				t.Fatal(err)
			}
			var group errgroup.Group
			for i := range 2 * queueDepth {
				group.Go(func() error {
					got, err := unwrittenPages(filepath.Join(dir, fmt.Sprint(i)), q.sync)
					if err == nil && got > want {
						err = fmt.Errorf("%d pages are unwritten, and %d after fsync", got, want)
					}
					return err
				})
			}
			if err := group.Wait(); err != nil {
				t.Error(err)
			}
			if len(q.results) != 0 {
				t.Errorf("%d results were never claimed", len(q.results))
			}
		})
	}
}

func TestQueuedSyncsReportFailure(t *testing.T) {
	q := newSyncQueue()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if err := q.sync(w); !errors.Is(err, unix.EINVAL) {
		t.Errorf("sync of a pipe: %v, want EINVAL", err)
	}
	w.Close()
	if err := q.sync(w); !errors.Is(err, os.ErrClosed) {
		t.Errorf("sync of a closed file: %v, want ErrClosed", err)
	}
	q.results[7] = -int64(unix.EIO)
	if err := q.outcome(7); !errors.Is(err, unix.EIO) {
		t.Errorf("a failed sync gave %v, want EIO", err)
	}
	if q.outcome(8) == nil {
		t.Error("a sync without a result passed for a success")
	}
}
