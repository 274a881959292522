package input

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/input/jsonscan"
	"github.com/lake/lake/internal/valuetext"
)

// jsonRows fills columns from the records of one block.
type jsonRows struct {
	recordDecoder
	to      *destination
	root    *converter
	vectors []*column.Vector // each ends at the last row that had its key
	rows    int
	work    workspace
	// recent holds, by converter, the keys of the last object: the next mostly repeats them.
	recent [][]knownKey
}

// knownKey is the text from one value to the next: any comma, the key, its colon and white space.
type knownKey struct {
	written    []byte
	head, mask [2]uint64 // of its first 16 bytes
	member     int
}

func newKnownKey(written []byte, member int) knownKey {
	key := knownKey{written: written, member: member}
	mask := column.View[byte](key.mask[:])
	for i := range copy(column.View[byte](key.head[:]), written) {
		mask[i] = 0xff
	}
	return key
}

func (k *knownKey) starts(text []byte) bool {
	if len(k.written) > 16 || len(text) < 16 {
		return bytes.HasPrefix(text, k.written)
	}
	return binary.LittleEndian.Uint64(text)&k.mask[0] == k.head[0] && binary.LittleEndian.Uint64(text[8:16])&k.mask[1] == k.head[1]
}

func (s *jsonSyntax) parser(to *destination, root *converter) (func(*textOrigin) parsed, error) {
	return func(from *textOrigin) (out parsed) {
		r := &jsonRows{to: to, root: root, vectors: make([]*column.Vector, len(root.members)), recent: make([][]knownKey, root.size)}
		for i, c := range root.members {
			r.vectors[i] = column.New(c.t)
		}
		add, kinds := r.add, []format.RowKind(nil)
		if to.Format == Debezium {
			events := newEventReader(to.settings, to)
			add = func(record []byte) error { return events.addRows(r, record, &kinds) }
		}
		out.brackets = s.records(from.block.Text, func(at span) bool {
			if err := add(from.block.Text[at.start:at.end]); err != nil {
				r.truncate(len(from.spans))
				out.bad = append(out.bad, from.badRow(at, err))
				return to.Reject != nil
			}
			for len(from.spans) < r.rows {
				if from.spans = append(from.spans, at); len(from.spans) == sampleRecords {
					r.reserve(from, at.end)
				}
			}
			return true
		})
		for i, v := range r.vectors {
			if v.Len == 0 {
				r.vectors[i] = nil
			} else if v.Len < r.rows {
				v.AppendNulls(r.rows - v.Len)
			}
		}
		if out.chunk = to.chunk(r.vectors, r.rows, from); kinds != nil {
			out.chunk.Kinds = kinds
		}
		return out
	}, nil
}

func (r *jsonRows) add(record []byte) error {
	err := r.decode(record, func() error { return r.members(r.root, r.vectors, r.rows) })
	if last := len(r.vectors) - 1; err == nil && r.to.isKind(last) {
		if _, err = kindAt(r.vectors[last], r.rows); err != nil {
			err = inColumn(r.to.KindColumn, err)
		}
	}
	r.rows++
	return err
}

func (r *jsonRows) truncate(rows int) {
	r.rows = rows
	for _, v := range r.vectors {
		valuetext.Truncate(v, min(v.Len, rows))
	}
}

// members reads an object into the given row of its members' vectors.
func (r *jsonRows) members(c *converter, vectors []*column.Vector, row int) (err error) {
	if !r.Open() {
		return nil
	}
	for n := 0; ; n++ {
		recent := r.recent[c.id]
		if n < len(recent) && recent[n].starts(r.Rest()) {
			r.Skip(len(recent[n].written))
		} else if more, err := r.learnKey(c, n); !more {
			return err
		}
		member := r.recent[c.id][n].member
		if member == noField {
			if _, err := r.Value(); err != nil {
				return err
			}
			continue
		}
		v := vectors[member]
		if v.Len < row {
			v.AppendNulls(row - v.Len)
		}
		if v.Len > row {
			err = errKeyTwice
		} else {
			err = r.value(c.members[member], v)
		}
		if err != nil {
			return inColumn(c.names.names[member], err)
		}
	}
}

// learnKey reads an object's key number n, or else its end.
func (r *jsonRows) learnKey(c *converter, n int) (more bool, err error) {
	text := r.Rest()
	if n > 0 {
		if more, err := r.Next('}'); !more {
			return false, err
		}
	}
	_, name, err := r.Key()
	if err != nil {
		return false, err
	}
	member, err := c.names.resolve(string(name), r.to.IgnoreUnknown)
	if err != nil {
		return false, err
	}
	if r.Peek(); n == len(r.recent[c.id]) {
		r.recent[c.id] = append(r.recent[c.id], knownKey{})
	}
	r.recent[c.id][n] = newKnownKey(text[:len(text)-len(r.Rest())], member)
	return true, nil
}

var (
	errNullMember = errors.New("a part that is NOT NULL has no value: give it one")
	errKeyTwice   = errors.New("the object has this key twice: remove one")
)

func (r *jsonRows) value(c *converter, v *column.Vector) error {
	if c.numeric {
		if n := scanNumber(r.Rest()); n.size > 0 && c.appendNumber(v, n) {
			r.Skip(n.size)
			return nil
		}
	}
	switch next := r.Peek(); {
	case next == '"':
		text, ok := r.Text()
		if !ok {
			return jsonscan.ErrMalformed
		}
		if len(text) > 0 && len(c.set.NullTexts) == 0 && c.plain(v, text) {
			return nil
		}
		return c.checkRequired(v, c.text(v, text, &r.work))
	case next == '{' && c.kind == format.KindRow && c.members != nil:
		return r.row(c, v)
	case next == '[' && c.kind == format.KindArray:
		return r.array(c, v)
	}
	raw, err := r.Value()
	switch {
	case err != nil:
	case raw[0] == 'n':
		v.AppendNulls(1)
	case c.numeric:
		err = c.explain(valuetext.ParseAtomic(v, raw), raw)
	case c.kind == format.KindBoolean && (raw[0] == 't' || raw[0] == 'f'):
		column.AppendFixed(v, raw[0] == 't')
	case c.kind == format.KindBoolean || isTemporal(c.t):
		err = c.text(v, raw, &r.work)
	default:
		err = valuetext.ParseJSON(v, raw)
	}
	return c.checkRequired(v, err)
}

// checkRequired follows the reading of a value into v.
func (c *converter) checkRequired(v *column.Vector, err error) error {
	if err == nil && c.required && v.IsNull(v.Len-1) {
		return errNullMember
	}
	return err
}

func (r *jsonRows) row(c *converter, v *column.Vector) error {
	if err := r.members(c, v.Children, v.Len); err != nil {
		return err
	}
	for i, child := range v.Children {
		if child.Len > v.Len {
			continue
		}
		if child.AppendNulls(1); c.members[i].required {
			return inColumn(c.names.names[i], errNullMember)
		}
	}
	v.EndNested()
	return nil
}

func (r *jsonRows) array(c *converter, v *column.Vector) (err error) {
	for more := r.Open(); more; more, err = r.Next(']') {
		if err := r.value(c.members[0], v.Children[0]); err != nil {
			return err
		}
	}
	v.EndNested()
	return err
}

// sampleRecords is how many records show how much room a block's columns need.
const sampleRecords = 64

// reserve makes room for a block of which the records so far took done bytes.
func (r *jsonRows) reserve(from *textOrigin, done int32) {
	scale := func(n int) int { return int(int64(n) * int64(len(from.block.Text)) / int64(done) * 9 / 8) }
	from.reserve(scale(len(from.spans)))
	var grow func(v *column.Vector)
	grow = func(v *column.Vector) {
		v.Data = append(column.Alloc[byte](scale(len(v.Data)))[:0], v.Data...)
		if v.Offsets != nil {
			v.Offsets = append(column.Alloc[int32](scale(len(v.Offsets)))[:0], v.Offsets...)
		}
		for _, child := range v.Children {
			grow(child)
		}
	}
	for _, v := range r.vectors {
		grow(v)
	}
}
