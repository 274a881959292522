package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync/atomic"

	"gocloud.dev/blob"

	"github.com/lake/lake/internal/errs"
)

// Driver is an object store: a bucket, with whatever its own SDK does better.
// Each function makes one attempt unless it says otherwise, and may be nil.
type Driver struct {
	Bucket   *blob.Bucket
	Location string
	// CustomEndpoint is set for a server that must first prove that it honours
	// create-if-absent.
	CustomEndpoint string

	// ReadContext prepares the context of one read request.
	ReadContext func(context.Context) context.Context
	// WriterOptions tunes the bucket's writer, for a streamed or a whole file.
	WriterOptions func(streamed bool) blob.WriterOptions
	// Put replaces the bucket's writer for a whole file.
	Put func(ctx context.Context, key string, data []byte, ifAbsent bool) error
	// Stream replaces it for a large file, and does its own retries. Each Write
	// is one part, which the writer may keep.
	Stream func(ctx context.Context, key string) (Writer, error)
	// Delete removes up to DeleteBatch objects.
	Delete      func(ctx context.Context, keys []string) error
	DeleteBatch int
}

// FromDriver returns the store at the root of a driver's bucket.
func FromDriver(d Driver) Store {
	b := &bucket{driver: d}
	if d.CustomEndpoint != "" {
		b.probe = sharedProbe(d.CustomEndpoint + " " + d.Location)
	}
	return b
}

// FromBucket returns the store at the root of a caller's bucket, which the
// caller closes. Every call fails if it is a fileblob bucket.
func FromBucket(b *blob.Bucket, location string) Store {
	store := &bucket{driver: Driver{Bucket: b, Location: location}, probe: newProbe(), resends: true}
	if b == nil {
		store.refusal = errs.Rejected("the bucket for %s is nil", location)
	} else if b.As(new(os.FileInfo)) {
		store.refusal = errs.Unsupported("%s is a fileblob bucket, which neither syncs files nor creates them atomically, "+
			"so commits could be lost: give the directory itself as the location", location)
	}
	return store
}

type bucket struct {
	driver  Driver
	refusal error
	probe   *probe      // nil for a trusted server
	resends bool        // its client may repeat a request unseen
	exists  atomic.Bool // the bucket has been seen to exist
}

func (b *bucket) Location() string { return b.driver.Location }

func (b *bucket) name(key string) string { return join(b.driver.Location, key) }

// rewrittenKey matches what gocloud's drivers would store under another name,
// where no other reader of the table would look.
var rewrittenKey = regexp.MustCompile(`[\x00-\x1f]|\.\./|__0x[+-]?[0-9A-Fa-f]+__`)

func (b *bucket) checkPrefix(ctx context.Context, prefix string) error {
	if b.refusal != nil {
		return b.refusal
	}
	if found := rewrittenKey.FindString(prefix); found != "" {
		return errs.Unsupported("%q cannot be kept on an object store, because its name contains %q", b.name(prefix), found)
	}
	return ctx.Err()
}

func (b *bucket) checkKey(ctx context.Context, key string) error {
	if err := checkPaths(key); err != nil {
		return err
	}
	return b.checkPrefix(ctx, key)
}

// request runs attempt with retries and explains its failure.
func (b *bucket) request(ctx context.Context, op, key string, attempt func() error) error {
	err := Retry(ctx, attempt)
	if err == nil {
		b.exists.Store(true)
	}
	return b.explain(ctx, op, key, err)
}

func (b *bucket) newReader(ctx context.Context, key string, offset, length int64) (*blob.Reader, error) {
	if b.driver.ReadContext != nil {
		ctx = b.driver.ReadContext(ctx)
	}
	return b.driver.Bucket.NewRangeReader(ctx, key, offset, length, nil)
}

// maxPrealloc bounds what a server's word alone makes Get allocate.
const maxPrealloc = 256 << 20

func (b *bucket) Get(ctx context.Context, path string) ([]byte, error) {
	if err := b.checkKey(ctx, path); err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err := b.request(ctx, OpGet, path, func() error {
		r, err := b.newReader(ctx, path, 0, -1)
		if err != nil {
			return err
		}
		defer r.Close()
		data.Reset() // the file may have been replaced since the last attempt
		data.Grow(int(min(max(r.Size(), 0), maxPrealloc)) + bytes.MinRead)
		if _, err := data.ReadFrom(r); err != nil {
			return fmt.Errorf("%w: %w", errBrokenBody, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

func (b *bucket) Stat(ctx context.Context, path string) (Info, error) {
	if err := b.checkKey(ctx, path); err != nil {
		return Info{}, err
	}
	var info Info
	err := b.request(ctx, OpStat, path, func() error {
		attrs, err := b.driver.Bucket.Attributes(ctx, path)
		if err == nil {
			info = Info{Path: path, Size: attrs.Size, Modified: attrs.ModTime}
		}
		return err
	})
	return info, err
}

func (b *bucket) List(ctx context.Context, dir string) ([]Info, error) {
	var infos []Info
	err := b.list(ctx, dir, "/", func(info Info) error {
		infos = append(infos, info)
		return nil
	})
	if err != nil {
		return nil, err
	}
	sortByPath(infos) // servers sort a folder with its trailing slash
	return infos, nil
}

func (b *bucket) Walk(ctx context.Context, dir string, visit func(Info) error) error {
	return b.list(ctx, dir, "", visit)
}

const listPageSize = 1000

func (b *bucket) list(ctx context.Context, dir, delimiter string, visit func(Info) error) error {
	prefix, err := dirPrefix(dir)
	if err == nil {
		err = b.checkPrefix(ctx, prefix)
	}
	options := &blob.ListOptions{Prefix: prefix, Delimiter: delimiter}
	for token := blob.FirstPageToken; err == nil && len(token) > 0; {
		var page []*blob.ListObject
		err = b.request(ctx, OpList, prefix, func() error {
			objects, next, err := b.driver.Bucket.ListPage(ctx, token, listPageSize, options)
			if err == nil {
				page, token = objects, next
			}
			return err
		})
		for i := 0; err == nil && i < len(page); i++ {
			info := Info{Path: page[i].Key, Size: page[i].Size, Modified: page[i].ModTime}
			if page[i].IsDir {
				info = Info{Path: strings.TrimSuffix(info.Path, "/"), IsDir: true}
			}
			// Hadoop and web consoles mark a folder with an object named "folder/".
			if len(info.Path) > len(prefix) && !strings.HasSuffix(info.Path, "/") {
				err = visit(info)
			}
		}
	}
	return err
}

func (b *bucket) Open(ctx context.Context, path string, size int64) (File, error) {
	if err := b.checkKey(ctx, path); err != nil {
		return nil, err
	}
	return &object{bucket: b, key: path, size: size}, nil
}

type object struct {
	bucket *bucket
	key    string
	size   int64
}

func (o *object) Size() int64  { return o.size }
func (o *object) Remote() bool { return true }
func (o *object) Close() error { return nil }

func (o *object) ReadAt(ctx context.Context, p []byte, offset int64) error {
	name := o.bucket.name(o.key)
	if err := checkRange(name, len(p), offset, o.size); err != nil || len(p) == 0 {
		return err
	}
	err := o.bucket.request(ctx, OpRead, o.key, func() error { return o.readOnce(ctx, p, offset) })
	if errors.Is(err, errPastEnd) {
		return cutShort(name, o.size)
	}
	return err
}

func (o *object) readOnce(ctx context.Context, p []byte, offset int64) error {
	r, err := o.bucket.newReader(ctx, o.key, offset, int64(len(p)))
	if err != nil {
		return err
	}
	defer r.Close()
	// Not io.ReadFull, which reports a short object and a broken connection alike.
	for len(p) > 0 && err == nil {
		var n int
		n, err = r.Read(p)
		p = p[n:]
	}
	if err == nil { // reaching the end also frees the connection for reuse
		if _, err = io.ReadFull(r, make([]byte, 1)); err == nil {
			return errors.New("the server ignored the byte range that was asked for")
		}
	}
	switch {
	case err != io.EOF: //nolint:errorlint // a wrapped EOF is a dropped connection
		return fmt.Errorf("%w: %w", errBrokenBody, err)
	case len(p) > 0:
		return errPastEnd
	}
	return nil
}
