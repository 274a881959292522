package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/lake/lake/internal/errs"
)

// Local returns the store in a directory, which is made at the first write.
func Local(dir string) Store {
	root, err := filepath.Abs(dir)
	return &local{disk: osDisk{}, root: root, rootErr: err, location: filepath.Clean(dir)}
}

// OnDisk is [Local] on another [Disk], for an absolute dir.
func OnDisk(disk Disk, dir string) Store {
	return &local{disk: disk, root: filepath.Clean(dir), location: dir}
}

type local struct {
	disk           Disk
	root, location string
	rootErr        error // there is no working directory to resolve the root in
	dirs           durableDirs
}

func (l *local) Location() string { return l.location }

// fileName returns the operating system's name for path, unless ctx has ended.
func (l *local) fileName(ctx context.Context, path string) (string, error) {
	if err := checkPaths(path); err != nil {
		return "", err
	}
	name, err := filepath.Localize(path)
	if err != nil {
		return "", errs.Rejected("path %q is not a valid file name on this system", path)
	}
	return filepath.Join(l.root, name), cmp.Or(l.rootErr, ctx.Err())
}

// dirName returns dir cleaned, and the operating system's name for it.
func (l *local) dirName(ctx context.Context, dir string) (clean, name string, err error) {
	if clean, err = cleanDir(dir); err != nil {
		return "", "", err
	}
	if clean == "" {
		return "", l.root, cmp.Or(l.rootErr, ctx.Err())
	}
	name, err = l.fileName(ctx, clean)
	return clean, name, err
}

// absent tells that nothing has the name, perhaps as a parent is a file.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (l *local) open(ctx context.Context, path string) (*localFile, error) {
	name, err := l.fileName(ctx, path)
	if err != nil {
		return nil, err
	}
	f, err := l.disk.Open(name)
	if absent(err) {
		return nil, notExist("open", name)
	}
	if err != nil {
		return nil, err
	}
	return &localFile{file: f, name: name}, nil
}

func (l *local) Get(ctx context.Context, path string) ([]byte, error) {
	f, err := l.open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, notExist("open", f.name)
	}
	f.size = info.Size()
	data := make([]byte, f.size)
	if err := f.ReadAt(ctx, data, 0); err != nil {
		return nil, err
	}
	return data, nil
}

func (l *local) Open(ctx context.Context, path string, size int64) (File, error) {
	f, err := l.open(ctx, path)
	if err != nil {
		return nil, err
	}
	f.size = size
	return f, nil
}

func (l *local) Stat(ctx context.Context, path string) (Info, error) {
	name, err := l.fileName(ctx, path)
	if err != nil {
		return Info{}, err
	}
	info, err := l.disk.Stat(name)
	if absent(err) || err == nil && info.IsDir() {
		return Info{}, notExist("stat", name)
	}
	if err != nil {
		return Info{}, err
	}
	return Info{Path: path, Size: info.Size(), Modified: info.ModTime()}, nil
}

func (l *local) List(ctx context.Context, dir string) ([]Info, error) {
	dir, name, err := l.dirName(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries, err := l.disk.ReadDir(name)
	if absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		info := Info{Path: join(dir, entry.Name()), IsDir: entry.IsDir()}
		if !info.IsDir {
			stat, err := l.disk.Stat(filepath.Join(name, entry.Name())) // follows a symbolic link
			if absent(err) {
				continue // deleted since the directory was read
			}
			if err != nil {
				return nil, err
			}
			if info.IsDir = stat.IsDir(); !info.IsDir {
				info.Size, info.Modified = stat.Size(), stat.ModTime()
			}
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (l *local) Walk(ctx context.Context, dir string, visit func(Info) error) error {
	infos, err := l.List(ctx, dir)
	if err != nil {
		return err
	}
	for _, info := range infos {
		if info.IsDir {
			err = l.Walk(ctx, info.Path, visit)
		} else {
			err = visit(info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// localFile holds one descriptor until it is closed.
type localFile struct {
	file DiskFile
	name string
	size int64
}

func (f *localFile) Size() int64  { return f.size }
func (f *localFile) Remote() bool { return false }
func (f *localFile) Close() error { return f.file.Close() }

func (f *localFile) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if err := checkRange(f.name, len(p), offset, f.size); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	n, err := f.file.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return cutShort(f.name, f.size)
	}
	return err
}
