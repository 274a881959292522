package storage

import (
	"context"
	"time"
)

// The values of [Request.Op].
const (
	OpGet         = "get"
	OpRead        = "read" // one File.ReadAt
	OpStat        = "stat"
	OpList        = "list"
	OpWalk        = "walk"
	OpCreate      = "create" // one streamed file, from Create to Close
	OpPut         = "put"
	OpPutIfAbsent = "put-if-absent"
	OpDelete      = "delete" // one call; Path is the first of its files
)

// Request is one finished call to a store. Retries, further pages of a listing
// and the parts of a large upload are not told apart.
type Request struct {
	Op         string
	Path       string
	Bytes      int64 // read or written, if the call succeeded
	Start, End time.Time
	Err        error
}

// Observe returns s with each request passed to report, from any goroutine.
func Observe(s Store, report func(Request)) Store { return &observed{s, report} }

type observed struct {
	Store
	report func(Request)
}

// begin starts the clock of a request and returns the function that reports it.
func (o *observed) begin(op, path string) func(bytes int, err error) error {
	start := time.Now()
	return func(bytes int, err error) error {
		if err != nil {
			bytes = 0
		}
		o.report(Request{Op: op, Path: path, Bytes: int64(bytes), Start: start, End: time.Now(), Err: err})
		return err
	}
}

func (o *observed) Get(ctx context.Context, path string) ([]byte, error) {
	end := o.begin(OpGet, path)
	data, err := o.Store.Get(ctx, path)
	return data, end(len(data), err)
}

func (o *observed) Open(ctx context.Context, path string, size int64) (File, error) {
	f, err := o.Store.Open(ctx, path, size)
	if err != nil {
		return nil, err
	}
	return &observedFile{f, o, path}, nil
}

func (o *observed) Stat(ctx context.Context, path string) (Info, error) {
	end := o.begin(OpStat, path)
	info, err := o.Store.Stat(ctx, path)
	return info, end(0, err)
}

func (o *observed) List(ctx context.Context, dir string) ([]Info, error) {
	end := o.begin(OpList, dir)
	infos, err := o.Store.List(ctx, dir)
	return infos, end(0, err)
}

func (o *observed) Walk(ctx context.Context, dir string, visit func(Info) error) error {
	end := o.begin(OpWalk, dir)
	return end(0, o.Store.Walk(ctx, dir, visit))
}

func (o *observed) Create(ctx context.Context, path string) (Writer, error) {
	end := o.begin(OpCreate, path)
	w, err := o.Store.Create(ctx, path)
	if err != nil {
		return nil, end(0, err)
	}
	return &observedWriter{Writer: w, end: end}, nil
}

func (o *observed) Put(ctx context.Context, path string, data []byte) error {
	end := o.begin(OpPut, path)
	return end(len(data), o.Store.Put(ctx, path, data))
}

func (o *observed) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	end := o.begin(OpPutIfAbsent, path)
	return end(len(data), o.Store.PutIfAbsent(ctx, path, data))
}

func (o *observed) Delete(ctx context.Context, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	end := o.begin(OpDelete, paths[0])
	return end(0, o.Store.Delete(ctx, paths...))
}

func (o *observed) RemoveEmptyDirs(ctx context.Context, dir string) error {
	return RemoveEmptyDirs(ctx, o.Store, dir)
}

type observedFile struct {
	File
	store *observed
	path  string
}

func (f *observedFile) ReadAt(ctx context.Context, p []byte, offset int64) error {
	end := f.store.begin(OpRead, f.path)
	return end(len(p), f.File.ReadAt(ctx, p, offset))
}

type observedWriter struct {
	Writer
	written int
	end     func(int, error) error
}

func (w *observedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.written += n
	return n, err
}

func (w *observedWriter) Close() error {
	err := w.Writer.Close()
	if end := w.end; end != nil {
		w.end = nil
		return end(w.written, err)
	}
	return err
}
