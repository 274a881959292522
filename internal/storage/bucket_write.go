package storage

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"
)

const (
	// PartSize is the largest streamed file that takes one request, and the size
	// of each part of a larger one.
	PartSize = 8 << 20
	// ContentType is that of every object written.
	ContentType = "application/octet-stream"

	parallelDeletes = 32
)

func (b *bucket) Put(ctx context.Context, path string, data []byte) error {
	if err := b.checkKey(ctx, path); err != nil {
		return err
	}
	return b.put(ctx, OpPut, path, data)
}

func (b *bucket) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if err := b.checkKey(ctx, path); err != nil {
		return err
	}
	if err := b.requireCreateIfAbsent(ctx, path); err != nil {
		return nothingSent{err}
	}
	return b.put(ctx, OpPutIfAbsent, path, data)
}

func (b *bucket) put(ctx context.Context, op, key string, data []byte) error {
	ifAbsent, sent := op == OpPutIfAbsent, false
	return b.request(ctx, op, key, func() error {
		if sent || b.resends {
			noteResend(ctx, key)
		}
		sent = true
		if b.driver.Put != nil {
			return b.driver.Put(ctx, key, data, ifAbsent)
		}
		options := b.writerOptions(false)
		options.IfNotExist = ifAbsent
		w, err := b.newBlobWriter(ctx, key, options)
		if err != nil {
			return err
		}
		return writeAll(w, data)
	})
}

func (b *bucket) writerOptions(streamed bool) *blob.WriterOptions {
	var options blob.WriterOptions
	if b.driver.WriterOptions != nil {
		options = b.driver.WriterOptions(streamed)
	}
	options.ContentType = ContentType
	return &options
}

func (b *bucket) newBlobWriter(ctx context.Context, key string, options *blob.WriterOptions) (Writer, error) {
	ctx, cancel := context.WithCancel(ctx)
	w, err := b.driver.Bucket.NewWriter(ctx, key, options)
	if err != nil {
		cancel()
		return nil, err
	}
	return &blobWriter{w, cancel}, nil
}

type blobWriter struct {
	*blob.Writer
	cancel context.CancelFunc // nil once closed
}

func (w *blobWriter) Close() error {
	defer w.cancel()
	w.cancel = nil
	return w.Writer.Close()
}

// Abort cancels first, since Close alone would publish what was written so far.
func (w *blobWriter) Abort() {
	if w.cancel != nil {
		w.cancel()
		_ = w.Close()
	}
}

func (b *bucket) Create(ctx context.Context, path string) (Writer, error) {
	if err := b.checkKey(ctx, path); err != nil {
		return nil, err
	}
	return &objectWriter{ctx: ctx, bucket: b, key: path}, nil
}

// objectWriter holds a file back until it outgrows one part, so that a small
// file takes one request and little memory, and can be sent again.
type objectWriter struct {
	ctx    context.Context
	bucket *bucket
	key    string
	part   []byte
	stream Writer // nil while the file fits one part
	err    error  // the first failure, or fs.ErrClosed
}

func (w *objectWriter) Write(p []byte) (int, error) {
	written := 0
	for w.err == nil && written < len(p) {
		if len(w.part) == PartSize {
			if w.err = w.bucket.explain(w.ctx, OpCreate, w.key, w.sendPart()); w.err != nil {
				break
			}
			w.part = make([]byte, 0, PartSize)
		}
		n := min(len(p)-written, PartSize-len(w.part))
		if need := len(w.part) + n; need > cap(w.part) { // double: append grows large slices slowly
			w.part = slices.Grow(w.part, min(max(need, 2*cap(w.part)), PartSize)-len(w.part))
		}
		w.part = append(w.part, p[written:written+n]...)
		written += n
	}
	return written, w.err
}

func (w *objectWriter) sendPart() (err error) {
	if b := w.bucket; w.stream == nil {
		if b.driver.Stream != nil {
			w.stream, err = b.driver.Stream(w.ctx, w.key)
		} else {
			w.stream, err = b.newBlobWriter(w.ctx, w.key, b.writerOptions(true))
		}
		if err != nil {
			return err
		}
	}
	_, err = w.stream.Write(w.part)
	return err
}

func (w *objectWriter) Close() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if w.stream == nil {
		return w.bucket.put(w.ctx, OpCreate, w.key, w.part)
	}
	err := w.sendPart()
	if err == nil {
		err = w.stream.Close()
	}
	return w.bucket.explain(w.ctx, OpCreate, w.key, err)
}

func (w *objectWriter) Abort() {
	if w.stream != nil {
		w.stream.Abort()
	}
	w.part, w.stream, w.err = nil, nil, fs.ErrClosed
}

func (b *bucket) Delete(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		if err := b.checkKey(ctx, path); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeletes)
	for keys := range slices.Chunk(paths, max(b.driver.DeleteBatch, 1)) {
		group.Go(func() error {
			err := b.request(ctx, OpDelete, keys[0], func() error {
				if b.driver.Delete != nil {
					return b.driver.Delete(ctx, keys)
				}
				return b.driver.Bucket.Delete(ctx, keys[0])
			})
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}
