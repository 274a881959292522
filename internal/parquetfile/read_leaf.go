package parquetfile

import (
	"bytes"
	"context"
	"errors"
	"slices"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/parquetfile/encoding"
	"github.com/lake/lake/internal/parquetfile/meta"
)

const (
	// levelBlock is how many levels are decoded ahead, or skipped, at a time.
	levelBlock = 4 << 10
	maxLevels  = 1 << 25 // of one leaf in one batch
)

var errRowCount = errors.New("its pages do not hold the stated number of rows")

// span is a run of whole pages that holds some rows of a group. A dictionary's holds none.
type span struct {
	meta.Extent
	RowRange
}

// leafBatch is what a leaf holds for some rows. Levels that can only be 0 are left out.
type leafBatch struct {
	count    int
	def, rep []byte
	values   encoding.Values
}

func (b *leafBatch) reset() {
	b.count, b.def, b.rep = 0, b.def[:0], b.rep[:0]
	b.values.Reset()
}

func (b *leafBatch) free() {
	column.Free(b.def)
	column.Free(b.rep)
	b.values.Free()
	b.def, b.rep = nil, nil
}

// leafReader decodes the chunks of one leaf, going only forwards.
type leafReader struct {
	leaf           *node
	pages          pageWalker
	batch, skipped leafBatch

	compression pq.CompressionCodec
	spans       []span // not yet entered
	row, end    int64  // the next row, and the end of the span at hand
	dictionary  *encoding.Values
	page        dataPage
	repBuffer   []byte
	repAhead    []byte // decoded from the page, and still counted in what is left of it
}

func newLeafReader(leaf *node, read readFunc) *leafReader {
	r := &leafReader{leaf: leaf, pages: pageWalker{read: read}}
	r.batch.values.Width, r.skipped.values.Width = leaf.width(), leaf.width()
	return r
}

func (r *leafReader) startChunk(compression pq.CompressionCodec, spans []span) {
	if r.dictionary != nil {
		r.dictionary.Free()
	}
	r.compression, r.spans, r.row, r.end, r.dictionary = compression, spans, 0, 0, nil
}

func (r *leafReader) free() {
	r.startChunk(0, nil)
	r.pages.free()
	r.batch.free()
	r.skipped.free()
}

// startBatch makes room for so many rows.
func (r *leafReader) startBatch(rows int) {
	r.batch.reset()
	if v := &r.batch.values; v.Width == 0 {
		v.Offsets = encoding.Reserve(v.Offsets, rows+1)
	} else if v.Width <= 16 {
		v.Data = encoding.Reserve(v.Data, rows*v.Width)
	}
}

// read adds rows of the chunk to the batch.
func (r *leafReader) read(ctx context.Context, rows RowRange) error {
	if err := r.seek(ctx, rows.From); err != nil {
		return err
	}
	if err := r.decodeRows(ctx, &r.batch, int(rows.To-rows.From)); err != nil {
		return err
	}
	if r.row == r.end && r.page.left > 0 {
		return errRowCount
	}
	return nil
}

func (r *leafReader) seek(ctx context.Context, row int64) error {
	for row >= r.end {
		s := r.spans[0]
		r.pages.moveTo(s.Extent)
		r.spans, r.row, r.end, r.page, r.repAhead = r.spans[1:], s.From, s.To, dataPage{}, nil
		if s.From == s.To {
			if err := r.nextPage(ctx, 0); err != nil {
				return err
			}
		}
	}
	for r.row < row {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.leaf.rep == 0 && int64(r.page.left) <= row-r.row {
			r.row, r.page.left = r.row+int64(r.page.left), 0
			if err := r.nextPage(ctx, row-r.row); err != nil {
				return err
			}
		}
		r.skipped.reset()
		if err := r.decodeRows(ctx, &r.skipped, int(min(row-r.row, levelBlock))); err != nil {
			return err
		}
	}
	return nil
}

// nextPage opens the span's next data page, if it has one. On the way it loads
// a dictionary, and passes unopened over pages that lie within the next skip rows.
func (r *leafReader) nextPage(ctx context.Context, skip int64) error {
	for r.pages.at < r.pages.end {
		h, err := r.pages.header(ctx)
		if err != nil {
			return err
		}
		switch {
		case h.Type == pq.DictionaryPage:
			if err := r.loadDictionary(ctx, &h); err != nil {
				return err
			}
		case h.Type == pq.IndexPage:
			r.pages.skip(&h)
		case int64(h.Values) <= skip:
			r.pages.skip(&h)
			r.row, skip = r.row+int64(h.Values), skip-int64(h.Values)
		default:
			r.page, err = r.pages.openDataPage(ctx, &h, r.leaf, r.compression)
			return err
		}
	}
	return nil
}

func (r *leafReader) loadDictionary(ctx context.Context, h *meta.PageHeader) error {
	if r.dictionary != nil || h.Encoding != pq.Plain && h.Encoding != encoding.OldDictionary || h.Values/8 > h.Uncompressed {
		return errors.New("a dictionary page is malformed")
	}
	data, err := r.pages.body(ctx, h)
	if err == nil {
		data, err = r.pages.expand(data, h.Uncompressed, r.compression)
	}
	if err != nil {
		return err
	}
	decoder, err := encoding.NewDecoder(pq.Plain, r.leaf.Type, data, h.Values, nil)
	if err != nil {
		return err
	}
	r.dictionary = &encoding.Values{Width: r.leaf.width()}
	return decoder.Read(r.dictionary, h.Values)
}

func (r *leafReader) decodeRows(ctx context.Context, out *leafBatch, rows int) error {
	r.row += int64(rows)
	// A repeated leaf's last row may go on in the next page.
	for begun := false; rows > 0 || begun && r.leaf.rep > 0; begun = true {
		if r.page.left == 0 {
			if err := r.nextPage(ctx, 0); err != nil {
				return err
			}
		}
		if r.page.left == 0 {
			break
		}
		levels := min(rows, r.page.left)
		started := levels
		if r.leaf.rep > 0 {
			var err error
			if levels, started, err = r.takeRepetitions(out, rows, begun); err != nil || levels == 0 {
				return err
			}
		}
		if err := r.decodeLevels(out, levels); err != nil {
			return err
		}
		rows -= started
	}
	if rows > 0 {
		return errRowCount
	}
	return nil
}

// takeRepetitions moves repetition levels to out, up to where a row beyond the wanted ones starts.
func (r *leafReader) takeRepetitions(out *leafBatch, rows int, begun bool) (levels, started int, err error) {
	if len(r.repAhead) == 0 {
		r.repBuffer = slices.Grow(r.repBuffer[:0], min(r.page.left, levelBlock))
		r.repAhead = r.repBuffer[:min(r.page.left, levelBlock)]
		if err := r.page.rep.ReadBytes(r.repAhead); err != nil {
			return 0, 0, err
		}
	}
	if !begun && r.repAhead[0] != 0 {
		return 0, 0, errLevels
	}
	for _, level := range r.repAhead {
		if level > r.leaf.rep {
			return 0, 0, errLevels
		}
		if level == 0 {
			if started == rows {
				break
			}
			started++
		}
		levels++
	}
	if out.count+levels > maxLevels {
		return 0, 0, errs.Unsupported("one batch of rows holds more than the limit of %d nested values", maxLevels)
	}
	r.repAhead = r.repAhead[copy(encoding.Extend(&out.rep, levels), r.repAhead):]
	return levels, started, nil
}

// decodeLevels moves n definition levels to out, with their values.
func (r *leafReader) decodeLevels(out *leafBatch, n int) (err error) {
	p, present := &r.page, n
	if greatest := r.leaf.def; greatest > 0 {
		levels := encoding.Extend(&out.def, n)
		if err := p.def.ReadBytes(levels); err != nil {
			return err
		}
		if greatest&(greatest+1) != 0 && slices.Max(levels) > greatest {
			return errLevels
		}
		present = bytes.Count(levels, []byte{greatest})
	}
	if present > 0 {
		if p.values == nil {
			if p.values, err = encoding.NewDecoder(p.encoding, r.leaf.Type, p.data, p.left, r.dictionary); err != nil {
				return err
			}
		}
		err = p.values.Read(&out.values, present)
	}
	p.left, out.count = p.left-n, out.count+n
	return err
}
