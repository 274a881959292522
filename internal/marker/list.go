package marker

import "encoding/binary"

// A list leads from keys to parts: an index node is one, and a head ends in
// one. Each entry has a fence, the lowest key that its part may hold.

type listBuilder struct {
	data    []byte
	entries int
	first   []byte
	last    []byte
	end     int64
}

func (l *listBuilder) add(fence []byte, part span) {
	if l.entries == 0 {
		l.first = append(l.first[:0], fence...)
	}
	shared := sharedPrefix(l.last, fence)
	l.data = binary.AppendUvarint(l.data, uint64(shared))
	l.data = binary.AppendUvarint(l.data, uint64(len(fence)-shared))
	l.data = binary.AppendUvarint(l.data, uint64(part.offset-l.end))
	l.data = binary.AppendUvarint(l.data, uint64(part.size))
	l.data = append(l.data, fence[shared:]...)
	l.last = append(l.last[:shared], fence[shared:]...)
	l.end = part.end()
	l.entries++
}

func (l *listBuilder) reset() {
	l.data, l.last, l.entries, l.end = l.data[:0], l.last[:0], 0, 0
}

// listCursor walks a list. After start it stands before the first entry.
type listCursor struct {
	fields
	limit int64 // every part ends at or before it
	fence []byte
	part  span
}

const errBadList = damage("a list of its parts is malformed")

func (c *listCursor) start(list []byte, limit int64) {
	*c = listCursor{fields: fields{rest: list, bad: len(list) == 0}, limit: limit, fence: c.fence[:0]}
}

// next moves to the next entry. It returns false at the end, or with bad set.
func (c *listCursor) next() bool {
	if len(c.rest) == 0 {
		return false
	}
	shared := c.number(int64(len(c.fence)))
	added := c.number(MaxKeyBytes - shared)
	offset := c.part.end() + c.number(c.limit-c.part.end())
	size := c.number(min(c.limit-offset, maxPartBytes))
	suffix := c.bytes(added)
	if c.bad || size <= checksumBytes {
		c.bad = true
		return false
	}
	c.fence = append(c.fence[:shared], suffix...)
	c.part = span{offset, size}
	return true
}

// head describes a section: a run of blocks with one filter and one code.
type head struct {
	body   span // the blocks
	filter filter
	code   []byte // as [describeCode] writes it
	blocks []byte // a list
}

func (h head) encode() []byte {
	b := make([]byte, 0, len(h.filter)+len(h.code)+len(h.blocks)+32)
	b = binary.AppendUvarint(b, uint64(h.body.offset))
	b = binary.AppendUvarint(b, uint64(h.body.size))
	b = binary.AppendUvarint(b, uint64(len(h.filter)/filterCellBytes))
	b = binary.AppendUvarint(b, uint64(len(h.code)))
	return append(append(append(b, h.filter...), h.code...), h.blocks...)
}

func parseHead(part []byte, offset int64) (head, error) {
	f := fields{rest: content(part)}
	var h head
	h.body.offset = f.number(offset)
	h.body.size = f.number(min(offset-h.body.offset, maxPartBytes))
	cells, codeBytes := f.number(maxFilterCells), f.number(maxPartBytes)
	h.filter, h.code = f.bytes(cells*filterCellBytes), f.bytes(codeBytes)
	h.blocks = f.rest
	if f.bad || cells == 0 {
		return head{}, damage("the head of a section is malformed")
	}
	return h, nil
}
