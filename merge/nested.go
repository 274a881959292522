package merge

import (
	"cmp"
	"math"
	"slices"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/errs"
)

// nestedUpdate keeps a table of rows in an array.
type nestedUpdate struct {
	*collection
	limit    int
	sequence order // without nested-sequence-field, all rows tie
}

func startNestedUpdate(r *rule, v *column.Vector) accumulator {
	members := column.Batch(v.Children[0].Children)
	n := &nestedUpdate{limit: cmp.Or(r.CountLimit, math.MaxInt32), sequence: orderOf(members.Project(r.members(r.NestedSequence)))}
	if len(r.NestedKey) == 0 {
		n.collection = newCollection(v, members)
		n.merge, n.remove = n.appendRows, n.removeRows
	} else {
		n.collection = newCollection(v, members.Project(r.members(r.NestedKey)))
		n.merge, n.remove = n.upsertRows, n.removeKeys
	}
	return n
}

// members returns the positions of the names in the array's rows, -1 if missing.
func (r *rule) members(names []string) []int {
	positions := make([]int, len(names))
	for i, name := range names {
		positions[i] = slices.IndexFunc(r.Type.Fields()[0].Type.Fields(), func(f format.Field) bool { return f.Name == name })
	}
	return positions
}

func checkNested(r *rule) error {
	names := slices.Concat(r.NestedKey, r.NestedSequence)
	if i := slices.Index(r.members(names), -1); i >= 0 {
		return errs.Rejected("column %q: nested-key or nested-sequence-field names %q, which its rows do not have", r.Name, names[i])
	}
	return nil
}

func (n *nestedUpdate) isNull(element int32) bool { return n.in.Children[0].IsNull(int(element)) }

func (n *nestedUpdate) appendRows(more items) {
	room := n.limit - len(n.at)
	if !more.present || room <= 0 {
		return
	}
	n.settle(func(element int32) {
		if !n.isNull(element) {
			n.at = append(n.at, element)
		}
	})
	rows := slices.DeleteFunc(more.at, n.isNull)
	n.at, n.present = append(n.at, rows[:min(room, len(rows))]...), true
}

func (n *nestedUpdate) upsertRows(more items) {
	if !more.present {
		return
	}
	n.present = true
	n.settle(func(element int32) { n.put(element, math.MaxInt32) })
	for _, element := range more.at {
		n.put(element, n.limit)
	}
}

func (n *nestedUpdate) put(element int32, limit int) {
	if n.isNull(element) {
		return
	}
	switch at := n.index.slot(element); {
	case *at == none && len(n.at) < limit:
		n.push(at, element)
	case *at != none && n.sequence(element, n.at[*at]) >= 0:
		n.at[*at] = element
	}
}

func (n *nestedUpdate) removeRows(gone []int32) {
	n.at = slices.DeleteFunc(n.at, n.isNull)
	n.removeAll(slices.DeleteFunc(gone, n.isNull))
}

func (n *nestedUpdate) removeKeys(gone []int32) {
	n.at = slices.DeleteFunc(n.at, n.isNull)
	n.settle(n.upsert)
	n.removeRows(gone)
}
