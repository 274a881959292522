package storage

import (
	"context"
	"strings"
)

// Sub returns the store whose root is dir in s. If dir is not a valid path,
// every call fails.
func Sub(s Store, dir string) Store {
	if dir == "" || dir == "." {
		return s
	}
	return &sub{parent: s, prefix: strings.TrimSuffix(dir, "/") + "/"}
}

// sub joins paths without cleaning them, so its parent sees and refuses any
// that would escape.
type sub struct {
	parent Store
	prefix string
}

func (s *sub) Location() string {
	return join(s.parent.Location(), strings.TrimSuffix(s.prefix, "/"))
}

func (s *sub) dir(dir string) string {
	if dir == "." {
		return s.prefix
	}
	return s.prefix + dir
}

func (s *sub) relative(info Info) Info {
	info.Path = strings.TrimPrefix(info.Path, s.prefix)
	return info
}

func (s *sub) Get(ctx context.Context, path string) ([]byte, error) {
	return s.parent.Get(ctx, s.prefix+path)
}

func (s *sub) Open(ctx context.Context, path string, size int64) (File, error) {
	return s.parent.Open(ctx, s.prefix+path, size)
}

func (s *sub) Stat(ctx context.Context, path string) (Info, error) {
	info, err := s.parent.Stat(ctx, s.prefix+path)
	return s.relative(info), err
}

func (s *sub) List(ctx context.Context, dir string) ([]Info, error) {
	infos, err := s.parent.List(ctx, s.dir(dir))
	for i := range infos {
		infos[i] = s.relative(infos[i])
	}
	return infos, err
}

func (s *sub) Walk(ctx context.Context, dir string, visit func(Info) error) error {
	return s.parent.Walk(ctx, s.dir(dir), func(info Info) error { return visit(s.relative(info)) })
}

func (s *sub) Create(ctx context.Context, path string) (Writer, error) {
	return s.parent.Create(ctx, s.prefix+path)
}

func (s *sub) Put(ctx context.Context, path string, data []byte) error {
	return s.parent.Put(ctx, s.prefix+path, data)
}

func (s *sub) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return s.parent.PutIfAbsent(ctx, s.prefix+path, data)
}

func (s *sub) Delete(ctx context.Context, paths ...string) error {
	full := make([]string, len(paths))
	for i, path := range paths {
		full[i] = s.prefix + path
	}
	return s.parent.Delete(ctx, full...)
}

func (s *sub) RemoveEmptyDirs(ctx context.Context, dir string) error {
	return RemoveEmptyDirs(ctx, s.parent, s.dir(dir))
}
