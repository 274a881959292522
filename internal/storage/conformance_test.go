package storage_test

import (
	"context"
	"errors"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/lake/lake/internal/storage"
	"github.com/lake/lake/internal/storage/storagetest"
)

func TestEveryStoreConforms(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T) storage.Store{
		"local":      func(t *testing.T) storage.Store { return storage.Local(t.TempDir() + "/not/yet/made") },
		"memory":     func(*testing.T) storage.Store { return storage.Memory(nil) },
		"crash disk": func(*testing.T) storage.Store { return storagetest.NewCrashDisk() },
		"memblob":    func(*testing.T) storage.Store { return storage.FromBucket(memblob.OpenBucket(nil), "mem://") },
		"wrapped": func(*testing.T) storage.Store {
			pass := func(_ context.Context, _, _ string, apply func() error) error { return apply() }
			inner := storage.Sub(storagetest.NewCrashDisk(), "db/t/")
			return storage.Observe(storagetest.Faulty(inner, pass), func(storage.Request) {})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storagetest.Conformance(t, newStore)
		})
	}
}

// want fails unless err matches target, which may be nil.
func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got error %v, want %v", err, target)
	}
}
