package storagetest

import (
	"context"
	"slices"
	"strings"

	"github.com/lake/lake/internal/storage"
)

// Files returns every file below dir, sorted by path.
func Files(ctx context.Context, s storage.Store, dir string) ([]storage.Info, error) {
	var infos []storage.Info
	err := s.Walk(ctx, dir, func(info storage.Info) error {
		infos = append(infos, info)
		return nil
	})
	slices.SortFunc(infos, func(a, b storage.Info) int { return strings.Compare(a.Path, b.Path) })
	return infos, err
}
