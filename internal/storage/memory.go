package storage

import (
	"bytes"
	"context"
	"io/fs"
	"strings"
	"sync"
	"time"
)

// Memory returns an empty store that behaves as an object store does. Files are
// stamped by now, or by [time.Now] if it is nil.
func Memory(now func() time.Time) Store {
	if now == nil {
		now = time.Now
	}
	return &memory{now: now, files: map[string]memoryEntry{}}
}

type memory struct {
	now   func() time.Time
	mu    sync.RWMutex
	files map[string]memoryEntry
}

type memoryEntry struct {
	Info
	data []byte // never changed once stored
}

func (m *memory) Location() string { return "memory://" }

func checkCall(ctx context.Context, paths ...string) error {
	if err := checkPaths(paths...); err != nil {
		return err
	}
	return ctx.Err()
}

func (m *memory) find(ctx context.Context, path string) (memoryEntry, error) {
	if err := checkCall(ctx, path); err != nil {
		return memoryEntry{}, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	entry, ok := m.files[path]
	if !ok {
		return entry, notExist("open", path)
	}
	return entry, nil
}

func (m *memory) Get(ctx context.Context, path string) ([]byte, error) {
	entry, err := m.find(ctx, path)
	return bytes.Clone(entry.data), err
}

func (m *memory) Stat(ctx context.Context, path string) (Info, error) {
	entry, err := m.find(ctx, path)
	return entry.Info, err
}

func (m *memory) Open(ctx context.Context, path string, size int64) (File, error) {
	if err := checkCall(ctx, path); err != nil {
		return nil, err
	}
	return &memoryFile{name: path, size: size, load: func(ctx context.Context) ([]byte, error) {
		entry, err := m.find(ctx, path)
		return entry.data, err
	}}, nil
}

func (m *memory) List(ctx context.Context, dir string) ([]Info, error) {
	return m.below(ctx, dir, true)
}

// Walk visits in path order, which keeps simulations repeatable.
func (m *memory) Walk(ctx context.Context, dir string, visit func(Info) error) error {
	infos, err := m.below(ctx, dir, false)
	for i := 0; err == nil && i < len(infos); i++ {
		err = visit(infos[i])
	}
	return err
}

// below returns the files under dir; fold replaces the deeper ones by folders.
func (m *memory) below(ctx context.Context, dir string, fold bool) ([]Info, error) {
	prefix, err := dirPrefix(dir)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var infos []Info
	folders := map[string]bool{}
	for path, entry := range m.files {
		rest, ok := strings.CutPrefix(path, prefix)
		if !ok {
			continue
		}
		if name, _, deeper := strings.Cut(rest, "/"); !deeper || !fold {
			infos = append(infos, entry.Info)
		} else if !folders[name] {
			folders[name] = true
			infos = append(infos, Info{Path: prefix + name, IsDir: true})
		}
	}
	sortByPath(infos)
	return infos, nil
}

func (m *memory) Create(ctx context.Context, path string) (Writer, error) {
	if err := checkCall(ctx, path); err != nil {
		return nil, err
	}
	return Buffered(func(data []byte) error { return m.store(ctx, path, data, true) }), nil
}

func (m *memory) Put(ctx context.Context, path string, data []byte) error {
	return m.store(ctx, path, bytes.Clone(data), true)
}

func (m *memory) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return m.store(ctx, path, bytes.Clone(data), false)
}

func (m *memory) store(ctx context.Context, path string, data []byte, replace bool) error {
	if err := checkCall(ctx, path); err != nil {
		return err
	}
	info := Info{Path: path, Size: int64(len(data)), Modified: m.now()}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, exists := m.files[path]; exists && !replace {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	m.files[path] = memoryEntry{info, data}
	return nil
}

func (m *memory) Delete(ctx context.Context, paths ...string) error {
	if err := checkCall(ctx, paths...); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, path := range paths {
		delete(m.files, path)
	}
	return nil
}

// BytesFile returns data as a [File], without copying it.
func BytesFile(data []byte) File {
	load := func(ctx context.Context) ([]byte, error) { return data, ctx.Err() }
	return &memoryFile{name: "the file", size: int64(len(data)), load: load}
}

type memoryFile struct {
	name string
	size int64
	load func(context.Context) ([]byte, error)
}

func (f *memoryFile) Size() int64  { return f.size }
func (f *memoryFile) Remote() bool { return false }
func (f *memoryFile) Close() error { return nil }

func (f *memoryFile) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if err := checkRange(f.name, len(p), offset, f.size); err != nil {
		return err
	}
	data, err := f.load(ctx)
	if err != nil {
		return err
	}
	if copy(p, data[min(offset, int64(len(data))):]) < len(p) {
		return cutShort(f.name, f.size)
	}
	return nil
}

// Buffered returns a [Writer] that gathers a whole file for commit, which Close calls.
func Buffered(commit func(data []byte) error) Writer { return &bufferedWriter{commit: commit} }

type bufferedWriter struct {
	data   []byte
	commit func([]byte) error // nil once closed or aborted
}

func (w *bufferedWriter) Write(p []byte) (int, error) {
	if w.commit == nil {
		return 0, fs.ErrClosed
	}
	w.data = append(w.data, p...)
	return len(p), nil
}

func (w *bufferedWriter) Close() error {
	if w.commit == nil {
		return fs.ErrClosed
	}
	defer w.Abort()
	return w.commit(w.data)
}

func (w *bufferedWriter) Abort() { *w = bufferedWriter{} }
