package servertest_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/uuid"

	_ "github.com/lake/lake/gcs"
	"github.com/lake/lake/internal/storage"
	"github.com/lake/lake/internal/storage/servertest"
	"github.com/lake/lake/internal/storage/storagetest"
	_ "github.com/lake/lake/s3"
)

type starter func(testing.TB, ...servertest.Middleware) servertest.Server

func onEachServer(t *testing.T, test func(t *testing.T, start starter)) {
	t.Run("s3", func(t *testing.T) { test(t, servertest.S3) })
	t.Run("gcs", func(t *testing.T) { test(t, servertest.GCS) })
}

func open(t *testing.T, location string) storage.Store {
	t.Helper()
	s, err := storage.Resolve(t.Context(), location)
	check(t, err)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantMessage also demands that the error cannot pass for a missing file.
func wantMessage(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got error %v, want one that says %q and is not fs.ErrNotExist", err, message)
	}
}

// everyCall returns the error of each kind of call, each on a store just opened.
func everyCall(t *testing.T, newStore func() storage.Store) []error {
	ctx := t.Context()
	_, getErr := newStore().Get(ctx, "f")
	_, statErr := newStore().Stat(ctx, "f")
	_, listErr := newStore().List(ctx, "schema")
	f, err := newStore().Open(ctx, "f", 1)
	check(t, err)
	return []error{
		getErr, statErr, listErr, f.ReadAt(ctx, make([]byte, 1), 0),
		newStore().Put(ctx, "f", nil), newStore().PutIfAbsent(ctx, "f", nil), storage.WriteNew(ctx, newStore(), "f", nil),
		storage.WriteNew(ctx, newStore(), "f", make([]byte, storage.PartSize+1)),
		newStore().Delete(ctx, "f"), newStore().Delete(ctx, "f", "g"),
	}
}

func wantEveryCallToSay(t *testing.T, location, message string) {
	t.Helper()
	for _, err := range everyCall(t, func() storage.Store { return open(t, location) }) {
		wantMessage(t, err, message)
	}
}

func conforms(t *testing.T, server servertest.Server) {
	storagetest.Conformance(t, func(t *testing.T) storage.Store { return open(t, server.URL+"/"+uuid.NewString()) })
	t.Run("AMissingBucketIsNamed", func(t *testing.T) {
		wantEveryCallToSay(t, strings.Replace(server.URL, "://", "://no-", 1), "does not exist: check its name")
	})
}

func TestFakeServersConform(t *testing.T) {
	onEachServer(t, func(t *testing.T, start starter) { conforms(t, start(t)) })
}
