// Package storagetest holds what tests need of storage: a conformance suite,
// injected faults, and a disk that loses power.
package storagetest

import (
	"context"
	"errors"

	"github.com/lake/lake/internal/storage"
)

// ErrInjected is the failure of [Fail] and [LoseReply].
var ErrInjected = errors.New("injected storage failure")

// Hook decides the fate of one call, whose op is one of storage's Op constants.
// It runs on the caller's goroutine and may block. Calling apply lets the call
// take effect; what the hook returns is what the caller sees.
type Hook func(ctx context.Context, op, path string, apply func() error) error

// Fail is the [Hook] that fails a call before it takes effect.
func Fail(context.Context, string, string, func() error) error { return ErrInjected }

// LoseReply is the [Hook] that lets a call take effect and then fails it.
func LoseReply(_ context.Context, _, _ string, apply func() error) error {
	_ = apply()
	return ErrInjected
}

// Faulty returns s with every call put to hook. Each ReadAt is a call, and so is
// each path of a Delete. A streamed file is one call, at Close, and reaches s
// no sooner.
func Faulty(s storage.Store, hook Hook) storage.Store { return &faulty{s, hook} }

type faulty struct {
	storage.Store
	hook Hook
}

func hooked[T any](ctx context.Context, hook Hook, op, path string, call func(context.Context, string) (T, error)) (T, error) {
	var result, none T
	err := hook(ctx, op, path, func() (err error) {
		result, err = call(ctx, path)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func (f *faulty) Get(ctx context.Context, path string) ([]byte, error) {
	return hooked(ctx, f.hook, storage.OpGet, path, f.Store.Get)
}

func (f *faulty) Stat(ctx context.Context, path string) (storage.Info, error) {
	return hooked(ctx, f.hook, storage.OpStat, path, f.Store.Stat)
}

func (f *faulty) List(ctx context.Context, dir string) ([]storage.Info, error) {
	return hooked(ctx, f.hook, storage.OpList, dir, f.Store.List)
}

// Walk visits after the hook has returned, so that hooks never nest.
func (f *faulty) Walk(ctx context.Context, dir string, visit func(storage.Info) error) error {
	infos, err := hooked(ctx, f.hook, storage.OpWalk, dir, func(ctx context.Context, dir string) ([]storage.Info, error) {
		return Files(ctx, f.Store, dir)
	})
	for i := 0; err == nil && i < len(infos); i++ {
		err = visit(infos[i])
	}
	return err
}

func (f *faulty) Open(ctx context.Context, path string, size int64) (storage.File, error) {
	file, err := f.Store.Open(ctx, path, size)
	if err != nil {
		return nil, err
	}
	return &faultyFile{file, f.hook, path}, nil
}

func (f *faulty) Create(ctx context.Context, path string) (storage.Writer, error) {
	return storage.Buffered(func(data []byte) error {
		return f.hook(ctx, storage.OpCreate, path, func() error { return storage.WriteNew(ctx, f.Store, path, data) })
	}), nil
}

func (f *faulty) Put(ctx context.Context, path string, data []byte) error {
	return f.hook(ctx, storage.OpPut, path, func() error { return f.Store.Put(ctx, path, data) })
}

func (f *faulty) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return f.hook(ctx, storage.OpPutIfAbsent, path, func() error { return f.Store.PutIfAbsent(ctx, path, data) })
}

func (f *faulty) Delete(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		if err := f.hook(ctx, storage.OpDelete, path, func() error { return f.Store.Delete(ctx, path) }); err != nil {
			return err
		}
	}
	return nil
}

// RemoveEmptyDirs changes no file, so the hook does not see it.
func (f *faulty) RemoveEmptyDirs(ctx context.Context, dir string) error {
	return storage.RemoveEmptyDirs(ctx, f.Store, dir)
}

type faultyFile struct {
	storage.File
	hook Hook
	path string
}

func (f *faultyFile) ReadAt(ctx context.Context, p []byte, offset int64) error {
	return f.hook(ctx, storage.OpRead, f.path, func() error { return f.File.ReadAt(ctx, p, offset) })
}
