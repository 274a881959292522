package merge

import "github.com/lake/lake/internal/column"

// collect concatenates arrays.
type collect struct {
	*collection
	distinct bool
	// keepsRepeats says that distinct leaves alone the repeats of a seeded array,
	// as Paimon does for binary and nested elements.
	keepsRepeats bool
}

func startCollect(r *rule, v *column.Vector) accumulator {
	element := v.Children[0].Type
	c := &collect{newCollection(v, v.Children), r.Distinct, column.IsBinary(element) || !element.Atomic()}
	c.merge, c.remove = c.concatenate, c.removeEach
	c.ordered = r.IgnoreRetract // Paimon swaps the operands only then
	return c
}

func (c *collect) concatenate(more items) {
	c.present = c.present || more.present
	if !c.distinct {
		c.at = append(c.at, more.at...)
		return
	}
	c.settle(func(element int32) { c.put(element, c.keepsRepeats) })
	for _, element := range more.at {
		c.put(element, false)
	}
}

func (c *collect) put(element int32, evenIfHeld bool) {
	if at := c.index.slot(element); *at == none || evenIfHeld {
		c.push(at, element)
	}
}

// removeEach drops the first match of each element in gone.
func (c *collect) removeEach(gone []int32) {
	c.index.reset()
	for _, element := range gone {
		*c.index.slot(element)++
	}
	kept := c.at[:0]
	for _, element := range c.at {
		if owed := c.index.slot(element); *owed > none {
			*owed--
		} else {
			kept = append(kept, element)
		}
	}
	c.at = kept
}
