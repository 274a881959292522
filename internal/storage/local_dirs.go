package storage

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
)

const (
	// createAttempts bounds the race with whoever removes empty directories.
	createAttempts = 100
	// maxDurableDirs bounds memory; a forgotten directory costs one more sync.
	maxDurableDirs = 1 << 16
)

// durableDirs remembers the directories whose own entry has been synced.
type durableDirs struct {
	mu   sync.Mutex
	dirs map[string]*dirState
}

type dirState struct {
	sync.Mutex
	durable bool
}

func (d *durableDirs) state(dir string) *dirState {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dirs[dir] == nil {
		if d.dirs == nil || len(d.dirs) >= maxDurableDirs {
			d.dirs = map[string]*dirState{}
		}
		d.dirs[dir] = &dirState{}
	}
	return d.dirs[dir]
}

func (d *durableDirs) forget(dir string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.dirs, dir)
}

// createFile creates name and whatever directories it lacks.
func (l *local) createFile(name string) (DiskFile, error) {
	f, err := l.disk.Create(name)
	for attempt := 0; errors.Is(err, fs.ErrNotExist) && attempt < createAttempts; attempt++ {
		if err = l.makeDir(filepath.Dir(name)); err == nil {
			f, err = l.disk.Create(name)
		}
	}
	return f, err
}

// makeDir makes dir and its parents. It syncs each at once, because another
// process may remember an earlier directory of that name as durable.
func (l *local) makeDir(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := l.disk.Stat(parent); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := l.makeDir(parent); err != nil {
			return err
		}
	} else if len(parent) < len(l.root) {
		// No later write looks above the root, and the parent's maker may have
		// died before syncing it. It need not be ours to read.
		_ = l.syncOwnEntry(parent)
	}
	l.dirs.forget(dir)
	if err := l.disk.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return l.syncOwnEntry(dir)
}

// syncEntries makes the names in dir durable, with the path from the root to
// dir: whoever made those directories may have died before syncing them.
func (l *local) syncEntries(dir string) error {
	if err := l.disk.SyncDir(dir); err != nil {
		return err
	}
	for ; ; dir = filepath.Dir(dir) {
		if err := l.syncOwnEntry(dir); err != nil || dir == l.root {
			return err
		}
	}
}

func (l *local) syncOwnEntry(dir string) error {
	state := l.dirs.state(dir)
	state.Lock()
	defer state.Unlock()
	if state.durable {
		return nil
	}
	err := l.disk.SyncDir(filepath.Dir(dir))
	if len(dir) <= len(l.root) && errors.Is(err, fs.ErrPermission) {
		err = nil // a user need not be able to read the directory around the table
	}
	state.durable = err == nil
	return err
}

// RemoveEmptyDirs removes every directory at or below dir that holds no file,
// even the store's root. It is safe beside writers, and does nothing on a store
// without real directories.
func RemoveEmptyDirs(ctx context.Context, s Store, dir string) error {
	remover, ok := s.(interface {
		RemoveEmptyDirs(ctx context.Context, dir string) error
	})
	if !ok {
		return nil
	}
	return remover.RemoveEmptyDirs(ctx, dir)
}

func (l *local) RemoveEmptyDirs(ctx context.Context, dir string) error {
	dir, name, err := l.dirName(ctx, dir)
	if err != nil {
		return err
	}
	entries, err := l.disk.ReadDir(name)
	if absent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := l.RemoveEmptyDirs(ctx, join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	// Failure means that it holds something or must stay, as a mount point does.
	if l.disk.Rmdir(name) == nil {
		l.dirs.forget(name)
	}
	return nil
}
