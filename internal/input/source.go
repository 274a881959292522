package input

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/storage"
)

// Source is one input. It holds nothing open until it is read. A pipe can be
// given to [Infer] and then to [Read], once each; anything else as often as needed.
type Source struct {
	// Name is the source as the user would write it.
	Name string
	// Size is in bytes as stored, or -1 for a pipe.
	Size int64

	file func(context.Context) (storage.File, error) // nil for a pipe
	pipe func() (io.ReadCloser, error)
	held *content // a pipe that Infer has begun
}

// Expand returns the sources that args name: files, pipes, "-" for stdin,
// folders, and addresses of objects or prefixes. A folder gives the data files
// at any depth below it, by name, except those under a name that starts with "."
// or "_".
func Expand(ctx context.Context, args []string, stdin io.Reader) ([]*Source, error) {
	var sources []*Source
	for i, arg := range args {
		var (
			more []*Source
			err  error
		)
		switch {
		case arg == "-" && slices.Contains(args[:i], "-"):
			err = errs.Rejected("standard input can be read only once: give - once")
		case arg == "-":
			more = []*Source{standardInput(stdin)}
		case strings.Contains(arg, "://"):
			more, err = expandAddress(ctx, arg)
		default:
			more, err = expandPath(ctx, arg)
		}
		if err != nil {
			return nil, err
		}
		sources = append(sources, more...)
	}
	return sources, nil
}

func standardInput(stdin io.Reader) *Source {
	const name = "standard input"
	if file, ok := stdin.(*os.File); ok { // a file behind < can be reread
		info, statErr := file.Stat()
		offset, seekErr := file.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() && info.Size() > offset {
			rest := section{io.NewSectionReader(file, offset, info.Size()-offset), func() error { return nil }}
			return &Source{Name: name, Size: rest.Size(), file: func(context.Context) (storage.File, error) { return rest, nil }}
		}
	}
	return &Source{Name: name, Size: -1, pipe: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}
}

func expandPath(ctx context.Context, name string) ([]*Source, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errs.Rejected("%s: no such file or folder", name)
	case err != nil:
		return nil, err
	case info.IsDir():
		return expandFolder(ctx, storage.Local(name), name, func(file string) string { return filepath.Join(name, filepath.FromSlash(file)) })
	case !info.Mode().IsRegular():
		return []*Source{{Name: name, Size: -1, pipe: func() (io.ReadCloser, error) { return os.Open(name) }}}, nil
	}
	return []*Source{{Name: name, Size: info.Size(), file: func(context.Context) (storage.File, error) {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		return section{io.NewSectionReader(file, 0, info.Size()), file.Close}, nil
	}}}, nil
}

func expandAddress(ctx context.Context, address string) ([]*Source, error) {
	location, query, _ := strings.Cut(address, "?")
	if query != "" {
		query = "?" + query
	}
	folder, err := storage.Resolve(ctx, address)
	if err != nil {
		return nil, err
	}
	if parent, base := path.Split(location); base != "" && !strings.HasSuffix(parent, "://") {
		store, err := storage.Resolve(ctx, parent+query)
		if err != nil {
			return nil, err
		}
		info, err := store.Stat(ctx, base)
		if err == nil && !info.IsDir {
			return []*Source{stored(store, base, info.Size, location)}, nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return expandFolder(ctx, folder, location, func(file string) string { return strings.TrimSuffix(location, "/") + "/" + file })
}

func expandFolder(ctx context.Context, store storage.Store, name string, nameOf func(file string) string) ([]*Source, error) {
	var sources []*Source
	isTable := false
	err := store.Walk(ctx, "", func(info storage.Info) error {
		rooted := "/" + info.Path
		isTable = isTable || strings.HasSuffix(rooted, "/schema/schema-0")
		if formatByName(info.Path) != "" && !strings.Contains(rooted, "/.") && !strings.Contains(rooted, "/_") {
			sources = append(sources, stored(store, info.Path, info.Size, nameOf(info.Path)))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case isTable:
		return nil, errs.Rejected("%s holds a table, whose files are not its rows: pipe lakectl scan --format arrow into this command", name)
	case len(sources) == 0:
		return nil, errs.Rejected("%s has no .csv, .tsv, .json, .jsonl, .parquet or .arrow file: check the name, or name the files one by one", name)
	}
	slices.SortFunc(sources, func(a, b *Source) int { return strings.Compare(a.Name, b.Name) })
	return sources, nil
}

func stored(store storage.Store, file string, size int64, name string) *Source {
	return &Source{Name: name, Size: size, file: func(ctx context.Context) (storage.File, error) { return store.Open(ctx, file, size) }}
}

// section is part of an open local file.
type section struct {
	*io.SectionReader
	close func() error
}

func (s section) ReadAt(_ context.Context, p []byte, offset int64) error {
	if n, err := s.SectionReader.ReadAt(p, offset); n < len(p) {
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	return nil
}

func (s section) Remote() bool { return false }
func (s section) Close() error { return s.close() }
