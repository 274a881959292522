package lake

import "github.com/lake/lake/internal/upkeep"

func (t *Table) chore() upkeep.Chore { return nil }
