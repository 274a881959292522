package lsm

import (
	"cmp"
	"slices"

	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/options"
	"github.com/lake/lake/internal/sortkey"
)

// lookup finds, for keys that leave level 0, their state on the levels that the
// compaction does not read. Keys come in order, so it keeps one file of each level open.
type lookup struct {
	c *compactor
	// files are sorted by level, then by key.
	files []keyedFile
	open  map[int32]*seeker
	// needsValues tells that the old row matters, and not only that there is one.
	needsValues bool
	// masked holds, by file name, the rows that newer ones replace.
	masked map[string][]int64
}

func newLookup(c *compactor) (*lookup, error) {
	files, err := withKeys(c.layout, c.deeper)
	slices.SortStableFunc(files, func(a, b keyedFile) int { return cmp.Compare(a.Level, b.Level) })
	engine := c.layout.Config.Engine
	return &lookup{
		c: c, files: files, open: map[int32]*seeker{}, masked: map[string][]int64{},
		needsValues: engine != options.FirstRow && (c.logsLookups() || engine != options.Deduplicate || c.sequence != nil),
	}, err
}

func (u *lookup) close() {
	for _, k := range u.open {
		k.file.Close()
	}
}

func (u *lookup) seeker(f keyedFile) (*seeker, error) {
	if k := u.open[f.Level]; k != nil {
		if k.DataFile == f.DataFile {
			return k, nil
		}
		k.file.Close()
		delete(u.open, f.Level)
	}
	k, err := openSeeker(u.c.ctx, u.c.view, u.c.bucket, f)
	if err == nil {
		u.open[f.Level] = k
	}
	return k, err
}

// complete looks up the keys that have only level-0 records in the window,
// tells which it found and, if their values matter, adds them to their groups.
func (u *lookup) complete(w *window) (stored []bool, err error) {
	c := u.c
	stored = make([]bool, w.groups())
	var groups []int
	firsts := column.Selection{Sources: w.Sources}
	for g := range stored {
		if !slices.ContainsFunc(w.group(g), func(ref column.Ref) bool { return c.levelOf(w, ref) > 0 }) {
			groups, firsts.Refs = append(groups, g), append(firsts.Refs, w.group(g)[0])
		}
	}
	if len(groups) == 0 || len(u.files) == 0 {
		return stored, nil
	}
	keys := sortkey.Bytes(firsts.Columns(c.key))
	states := make([]column.Ref, len(stored))
	for _, f := range u.files {
		if !holdsAny(keys, f.least, f.most) {
			continue
		}
		found, source, err := u.find(w, f, keys)
		if err != nil {
			return nil, err
		}
		for row, key := range found {
			stored[groups[key]], states[groups[key]] = true, column.Ref{Source: source, Row: int32(row)}
		}
		keys, groups = without(keys, groups, stored)
	}
	if u.needsValues {
		insert(w, stored, states)
		c.order(w)
	}
	return stored, nil
}

// find returns the keys that f holds, and the new source that has their records.
func (u *lookup) find(w *window, f keyedFile, keys *column.Vector) (found []int32, source int32, err error) {
	k, err := u.seeker(f)
	if err != nil {
		return nil, 0, err
	}
	found, positions, err := k.locate(u.c.ctx, keys)
	if err != nil || len(found) == 0 {
		return nil, 0, err
	}
	if u.c.layout.Config.DeletionVectors {
		u.masked[f.Name] = append(u.masked[f.Name], positions...)
	}
	if !u.needsValues {
		return found, 0, nil
	}
	records, err := k.fetch(u.c.ctx, u.c.shape, positions)
	if err != nil {
		return nil, 0, err
	}
	return found, w.add(records), nil
}

func without(keys *column.Vector, groups []int, stored []bool) (*column.Vector, []int) {
	var rows []int32
	left := groups[:0]
	for i, g := range groups {
		if !stored[g] {
			rows, left = append(rows, int32(i)), append(left, g)
		}
	}
	return column.Batch{keys}.Keep(rows)[0], left
}

// insert puts a state at the head of each stored group.
func insert(w *window, stored []bool, states []column.Ref) {
	refs, from := column.Alloc[column.Ref](w.Len() + len(states))[:0], int32(0)
	for g := range stored {
		if stored[g] {
			refs = append(refs, states[g])
		}
		refs = append(refs, w.Refs[from:w.bounds[g+1]]...)
		from, w.bounds[g+1] = w.bounds[g+1], int32(len(refs))
	}
	column.Free(w.Refs)
	w.Refs = refs
}
