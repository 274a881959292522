package manifest

import (
	"context"
	"slices"
)

// Merge returns a list that holds the same live files as files, and that stays
// short however many commits a table takes. New manifests go into the draft.
//
// Once enough small manifests have gathered, the newest are merged, reaching
// back only as far as each older one is no larger than those after it together:
// so an entry is rewritten a logarithmic number of times. When a third of all
// entries are deletions, everything is rewritten without them.
func (d *Draft) Merge(ctx context.Context, files []File) ([]File, error) {
	config := d.layout.Config
	small := len(files)
	for small > 0 && files[small-1].Size < config.ManifestTargetSize {
		small--
	}
	var added, deleted int64
	for _, f := range files {
		added, deleted = added+f.Added, deleted+f.Deleted
	}
	crowded := len(files)-small >= max(2, config.ManifestMergeCount)
	first := 0
	switch mostlyDead := 2*deleted >= added && deleted > 0; {
	case mostlyDead && (crowded || small > 0):
	case crowded:
		first = tierStart(files, small)
	default:
		return files, nil
	}
	entries, err := d.folder.Entries(ctx, files[first:], nil)
	if err != nil {
		return nil, err
	}
	live, deletions := Net(entries)
	if first > 0 {
		live = append(deletions, live...)
	}
	merged, err := d.Manifests(live)
	return slices.Concat(files[:first], merged), err
}

// tierStart returns where the stretch to merge begins; it is at least the newer
// half of files[from:].
func tierStart(files []File, from int) int {
	first, entries := len(files), int64(0)
	for ; first > from; first-- {
		older := files[first-1].Added + files[first-1].Deleted
		if older > entries && 2*(first-from) < len(files)-from {
			break
		}
		entries += older
	}
	return first
}
