package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/valuetext"
)

// recordDecoder decodes one record after another.
type recordDecoder struct {
	jsontext.Decoder
	record   bytes.Buffer
	unquoted []byte
}

// Repeated keys are found more cheaply by their columns.
var decoderOptions = jsontext.AllowDuplicateNames(true)

// decode calls members for what is between a record's braces.
func (d *recordDecoder) decode(record []byte, members func() error) error {
	d.record = *bytes.NewBuffer(record)
	d.Reset(&d.record, decoderOptions)
	if d.PeekKind() != '{' {
		return fmt.Errorf("%s is not a JSON object: each record must be one, with a key for each column", valuetext.Excerpt(record))
	}
	err := d.within(members)
	if err == nil && int(d.InputOffset()) < len(record) {
		return errors.New("text follows the JSON object: put each record on a line of its own")
	}
	if err != nil { // a value may have been refused only because it is malformed
		d.record = *bytes.NewBuffer(record)
		d.Reset(&d.record, decoderOptions)
		if malformed := d.SkipValue(); malformed != nil {
			return explainSyntax(malformed, record)
		}
	}
	return err
}

func explainSyntax(err error, record []byte) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON object is never closed: the record is cut short, or has a line break in it")
	case ok:
		near := record[min(max(int(syntax.ByteOffset)-12, 0), len(record)):]
		return fmt.Errorf("the record is not valid JSON: %w, near %s", syntax.Err, valuetext.Excerpt(near))
	}
	return err
}

// within calls inside for what is between the next bracket and its partner.
func (d *recordDecoder) within(inside func() error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if err := inside(); err != nil {
		return err
	}
	_, err := d.ReadToken()
	return err
}

// content returns the text of a valid JSON string, until the next call.
func (d *recordDecoder) content(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	d.unquoted, _ = jsontext.AppendUnquote(d.unquoted[:0], quoted)
	return d.unquoted
}

// jsonRows fills columns from the records of one block.
type jsonRows struct {
	recordDecoder
	to      *destination
	root    *converter
	vectors []*column.Vector // each ends at the last row that had its key
	rows    int
	work    workspace
	// recent holds, by converter, the keys of the last object: the next mostly repeats them.
	recent map[int]*[]knownKey
	top    []knownKey
}

type knownKey struct {
	quoted []byte
	member int
}

func (s *jsonSyntax) parser(to *destination, root *converter) (func(*textOrigin) parsed, error) {
	return func(from *textOrigin) (out parsed) {
		r := &jsonRows{to: to, root: root, vectors: make([]*column.Vector, len(root.members)), recent: map[int]*[]knownKey{}}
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
				from.spans = append(from.spans, at)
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
	err := r.decode(record, func() error { return r.members(r.root, r.vectors, r.rows, &r.top) })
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

// members reads an object's members into the given row of their vectors.
func (r *jsonRows) members(c *converter, vectors []*column.Vector, row int, recent *[]knownKey) error {
	for n := 0; r.PeekKind() != '}'; n++ {
		quoted, err := r.ReadValue()
		if err != nil {
			return err
		}
		if n == len(*recent) {
			*recent = append(*recent, knownKey{})
		}
		key := &(*recent)[n]
		if !bytes.Equal(key.quoted, quoted) {
			member, err := c.names.resolve(string(r.content(quoted)), r.to.IgnoreUnknown)
			if err != nil {
				return err
			}
			key.quoted, key.member = append(key.quoted[:0], quoted...), member
		}
		if key.member == noField {
			if err := r.SkipValue(); err != nil {
				return err
			}
			continue
		}
		v := vectors[key.member]
		if v.Len < row {
			v.AppendNulls(row - v.Len)
		}
		if v.Len > row {
			err = errKeyTwice
		} else {
			err = r.value(c.members[key.member], v)
		}
		if err != nil {
			return inColumn(c.names.names[key.member], err)
		}
	}
	return nil
}

var (
	errNullMember = errors.New("a part that is NOT NULL has no value: give it one")
	errKeyTwice   = errors.New("the object has this key twice: remove one")
)

func (r *jsonRows) value(c *converter, v *column.Vector) error {
	if c.members != nil {
		switch next := r.PeekKind(); {
		case next == '{' && c.t.Kind() == format.KindRow:
			return r.within(func() error { return r.row(c, v) })
		case next == '[' && c.t.Kind() == format.KindArray:
			return r.within(func() error { return r.array(c, v) })
		}
	}
	raw, err := r.ReadValue()
	switch {
	case err != nil:
	case raw[0] == 'n':
		v.AppendNulls(1)
	case raw[0] == '"':
		text := r.content(raw)
		if c.t.Kind() == format.KindVarChar && len(text) <= c.t.Length() && len(c.set.NullTexts) == 0 {
			v.AppendBytes(text)
		} else {
			err = c.text(v, text, &r.work)
		}
	case isNumeric(c.t):
		err = c.explain(valuetext.ParseAtomic(v, raw), raw)
	case isTemporal(c.t) || c.t.Kind() == format.KindBoolean:
		err = c.text(v, raw, &r.work)
	default:
		err = valuetext.ParseJSON(v, raw)
	}
	if err == nil && c.required && v.IsNull(v.Len-1) {
		return errNullMember
	}
	return err
}

func (r *jsonRows) row(c *converter, v *column.Vector) error {
	recent := r.recent[c.id]
	if recent == nil {
		recent = new([]knownKey)
		r.recent[c.id] = recent
	}
	if err := r.members(c, v.Children, v.Len, recent); err != nil {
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

func (r *jsonRows) array(c *converter, v *column.Vector) error {
	for r.PeekKind() != ']' {
		if err := r.value(c.members[0], v.Children[0]); err != nil {
			return err
		}
	}
	v.EndNested()
	return nil
}
