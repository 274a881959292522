package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/parquetfile/codec"
	"github.com/lake/lake/internal/parquetfile/encoding"
	"github.com/lake/lake/internal/parquetfile/meta"
)

const (
	minRead       = 8 << 10
	usualHeader   = 128 // read beyond a page, so that the next takes one read too
	maxPageHeader = 64 << 20
)

var errPageSize = errors.New("a page claims an impossible size")

// readFunc fills p from an offset of the file.
type readFunc func(ctx context.Context, p []byte, offset int64) error

// pageWalker steps through the pages in an extent of a file.
type pageWalker struct {
	read     readFunc
	at, end  int64
	window   []byte // of the file, from windowAt
	windowAt int64
	expanded []byte // the latest page, decompressed
}

func (w *pageWalker) moveTo(e meta.Extent) { w.at, w.end = e.Offset, e.End() }

func (w *pageWalker) free() {
	column.Free(w.window)
	column.Free(w.expanded)
	w.window, w.expanded = nil, nil
}

// peek returns at least the next n bytes, which must lie within the extent.
func (w *pageWalker) peek(ctx context.Context, n int) ([]byte, error) {
	if w.at < w.windowAt || w.at+int64(n) > w.windowAt+int64(len(w.window)) {
		size := int(min(int64(max(n+usualHeader, minRead)), w.end-w.at))
		w.window, w.windowAt = column.Resize(w.window, size+encoding.Slack)[:size], w.at
		if err := w.read(ctx, w.window, w.at); err != nil {
			return nil, err
		}
	}
	return w.window[w.at-w.windowAt : min(int64(len(w.window)), w.end-w.windowAt)], nil
}

// header reads the next page's header. Either body or skip must follow.
func (w *pageWalker) header(ctx context.Context) (meta.PageHeader, error) {
	for need := 1; ; {
		data, err := w.peek(ctx, need)
		if err != nil {
			return meta.PageHeader{}, err
		}
		h, length, err := meta.ParsePageHeader(data)
		if left := w.end - w.at; errors.Is(err, meta.ErrShort) && int64(len(data)) < min(left, maxPageHeader) {
			need = int(min(4*int64(len(data)), left))
			continue
		}
		if err != nil {
			return h, fmt.Errorf("page header: %w", err)
		}
		if w.at += int64(length); int64(h.Compressed) > w.end-w.at || max(h.Compressed, h.Uncompressed) > encoding.MaxBytes {
			return h, errPageSize
		}
		return h, nil
	}
}

func (w *pageWalker) skip(h *meta.PageHeader) { w.at += int64(h.Compressed) }

// body returns a page's content, valid until the next call. Only a version 2
// page has levels apart from the rest.
func (w *pageWalker) body(ctx context.Context, h *meta.PageHeader, compression pq.CompressionCodec) (levels, rest []byte, err error) {
	stored, err := w.peek(ctx, h.Compressed)
	if err != nil {
		return nil, nil, err
	}
	w.skip(h)
	if stored = stored[:h.Compressed]; h.HasCRC && crc32.ChecksumIEEE(stored) != h.CRC {
		return nil, nil, errors.New("a page fails its checksum")
	}
	apart := int64(h.RepBytes) + int64(h.DefBytes)
	if apart > int64(min(h.Compressed, h.Uncompressed)) {
		return nil, nil, errPageSize
	}
	levels, stored = stored[:apart], stored[apart:]
	size := h.Uncompressed - int(apart)
	switch {
	case size == 0:
		return levels, nil, nil
	case (h.Stored || compression == pq.Uncompressed) && size == len(stored):
		return levels, stored, nil
	case h.Stored || compression == pq.Uncompressed || !codec.Plausible(compression, len(stored), size):
		return nil, nil, errPageSize
	}
	w.expanded = column.Resize(w.expanded, size+encoding.Slack)[:size]
	return levels, w.expanded, codec.Decompress(compression, w.expanded, stored)
}

// dataPage is a page being decoded.
type dataPage struct {
	left     int // levels
	rep, def encoding.Hybrid
	encoding pq.Encoding
	data     []byte
	values   encoding.Decoder // made on first use, as a page of nulls may have no data at all
}

func openDataPage(h *meta.PageHeader, leaf *node, levels, rest []byte) (p dataPage, err error) {
	rep, def := levels[:h.RepBytes], levels[h.RepBytes:]
	if h.Type == pq.DataPage {
		if rep, rest, err = cutLevels(rest, leaf.rep, h.RepEncoding); err != nil {
			return p, err
		}
		if def, rest, err = cutLevels(rest, leaf.def, h.DefEncoding); err != nil {
			return p, err
		}
	}
	return dataPage{
		left: h.Values, encoding: h.Encoding, data: rest,
		rep: encoding.NewHybrid(rep, bits.Len8(leaf.rep)), def: encoding.NewHybrid(def, bits.Len8(leaf.def)),
	}, nil
}

func cutLevels(data []byte, greatest uint8, e pq.Encoding) (levels, rest []byte, err error) {
	switch {
	case greatest == 0:
		return nil, data, nil
	case e != pq.RLE:
		return nil, nil, errs.Unsupported("levels in encoding %s are not supported: rewrite the file with a newer tool", e)
	default:
		return encoding.CutPrefixed(data)
	}
}
