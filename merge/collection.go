package merge

import (
	"slices"

	"github.com/lake/lake/internal/column"
)

// items is an ARRAY or MAP value, as positions in the column's children.
type items struct {
	at      []int32
	present bool // false for null
}

// collection is the accumulator of the functions over arrays and maps, which
// supply merge and remove. Elements are copied once, by computed.
type collection struct {
	items
	merge  func(more items)
	remove func(gone []int32) // called when neither side is null
	// ordered says that a late value goes before the others.
	ordered bool

	index index
	// settled says that items are as merge leaves them, and that index finds them.
	settled bool

	in            *column.Vector
	operand       []int32
	kept, offsets []int32 // the finished values
}

// newCollection starts a collection whose elements are equal if they are in identity.
func newCollection(v *column.Vector, identity column.Batch) *collection {
	return &collection{in: v, index: index{columns: identity}, ordered: true, offsets: []int32{0}}
}

func (c *collection) load(row int32, into []int32) items {
	into = into[:0]
	if row != none {
		for i := c.in.Offsets[row]; i < c.in.Offsets[row+1]; i++ {
			into = append(into, i)
		}
	}
	return items{into, row != none}
}

func (c *collection) seed(row int32) { c.items, c.settled = c.load(row, c.at), false }

func (c *collection) add(row int32) error {
	more := c.load(row, c.operand)
	c.operand = more.at
	c.merge(more)
	return nil
}

func (c *collection) addLate(row int32) error {
	if !c.ordered {
		return c.add(row)
	}
	newer := c.items
	c.at, c.operand = c.operand, c.at
	c.seed(row)
	c.merge(newer)
	return nil
}

func (c *collection) retract(row int32) error {
	if c.present && row != none {
		c.operand = c.load(row, c.operand).at
		c.remove(c.operand)
		c.settled = false
	}
	return nil
}

// settle feeds the items back through put, unless they are settled.
func (c *collection) settle(put func(element int32)) {
	if c.settled {
		return
	}
	c.index.reset()
	held := c.at
	c.at, c.settled = held[:0], true
	for _, element := range held {
		put(element)
	}
}

// upsert appends an element, or puts it in the place of its equal.
func (c *collection) upsert(element int32) {
	if at := c.index.slot(element); *at != none {
		c.at[*at] = element
	} else {
		c.push(at, element)
	}
}

func (c *collection) push(slot *int32, element int32) {
	*slot = int32(len(c.at))
	c.at = append(c.at, element)
}

// removeAll drops every element that equals one in gone.
func (c *collection) removeAll(gone []int32) {
	c.index.reset()
	for _, element := range gone {
		*c.index.slot(element) = 0
	}
	c.at = slices.DeleteFunc(c.at, func(element int32) bool { return *c.index.slot(element) != none })
}

func (c *collection) end() (column.Ref, error) {
	if !c.present {
		return nullRef, nil
	}
	c.kept = append(c.kept, c.at...)
	c.offsets = append(c.offsets, int32(len(c.kept)))
	c.seed(none)
	return column.Ref{Source: fromComputed, Row: int32(len(c.offsets) - 2)}, nil
}

func (c *collection) computed() *column.Vector {
	return &column.Vector{Type: c.in.Type, Len: len(c.offsets) - 1, Offsets: c.offsets, Children: column.Batch(c.in.Children).Take(c.kept)}
}

func startMergeMap(_ *rule, v *column.Vector) accumulator {
	c := newCollection(v, v.Children[:1])
	c.remove = c.removeAll
	c.merge = func(more items) {
		c.present = c.present || more.present
		c.settle(c.upsert)
		for _, entry := range more.at {
			c.upsert(entry)
		}
	}
	return c
}
