package manifest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/lake/lake/internal/env"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/lru"
	"github.com/lake/lake/internal/parallel"
)

// Dir is the folder of all three kinds of file.
const Dir = "manifest/"

// cachedRecords bounds the decoded records that a Folder keeps, at roughly 600 bytes each.
const cachedRecords = 100_000

// Folder reads a table's manifests. They never change, so it keeps the latest
// it has met, decoded. Callers must not change what it returns.
type Folder struct {
	env   *env.Env
	cache *lru.Cache[string, any]
}

// NewFolder opens the manifests of the table in e.
func NewFolder(e *env.Env) *Folder { return &Folder{e, lru.New[string, any](cachedRecords)} }

// List reads a manifest list. Its size is 0 if unknown.
func (f *Folder) List(ctx context.Context, name string, size int64) ([]File, error) {
	return load(ctx, f, listFormat, name, size, func(file *File, list string) (File, error) {
		return *file, checkRecord(list, file.Version, manifestVersion, file.Name)
	})
}

// Index reads an index manifest.
func (f *Folder) Index(ctx context.Context, name string) ([]IndexEntry, error) {
	return load(ctx, f, indexFormat, name, 0, (*indexRecord).entry)
}

// Entries reads manifests and returns, in order, the entries that keep accepts;
// nil accepts all.
func (f *Folder) Entries(ctx context.Context, files []File, keep func(Entry) bool) ([]Entry, error) {
	parts := make([][]Entry, len(files))
	var missing []int
	for i, file := range files {
		if cached, ok := f.cache.Get(file.Name); ok {
			parts[i], _ = cached.([]Entry)
		} else {
			missing = append(missing, i)
		}
	}
	err := parallel.Each(f.env.Requests, len(missing), func(i int) (err error) {
		file := files[missing[i]]
		parts[missing[i]], err = load(ctx, f, manifestFormat, file.Name, file.Size, (*entryRecord).entry)
		return err
	})
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for i, part := range parts {
		if want := files[i].Added + files[i].Deleted; int64(len(part)) != want {
			return nil, errs.Corrupt("%s%s is damaged: it has %d entries, not %d", Dir, files[i].Name, len(part), want)
		}
		for _, e := range part {
			if keep == nil || keep(e) {
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}

func load[Record, T any](ctx context.Context, f *Folder, format *fileFormat, name string, size int64,
	convert func(*Record, string) (T, error),
) ([]T, error) {
	cached, _ := f.cache.Get(name)
	if items, ok := cached.([]T); ok {
		return items, nil
	}
	path := Dir + name
	data, err := f.env.Store.Get(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errs.Corrupt("%s is missing (was its snapshot expired meanwhile?): %w", path, fs.ErrNotExist)
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	records, err := decode[Record](format, path, data)
	if err != nil {
		return nil, err
	}
	if size != 0 && size != int64(len(data)) {
		return nil, errs.Corrupt("%s is damaged: it has %d bytes, not %d", path, len(data), size)
	}
	items := make([]T, len(records))
	for i := range records {
		if items[i], err = convert(&records[i], path); err != nil {
			return nil, err
		}
	}
	f.cache.Put(name, items, cacheCost(len(items)))
	return items, nil
}

// cacheCost charges for the file as well as its records, or a long-lived
// writer would fill the cache with one-entry manifests that are long merged.
func cacheCost(records int) int { return records + 50 }
