package merge

import (
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/lake/lake/internal/bitmap"
	"github.com/lake/lake/internal/column"
)

// union is rbm32. A key's only bitmap passes through unread.
type union struct {
	choice
	addOnly
	in, out *column.Vector
	bits    *roaring.Bitmap // once there are two
}

func startUnion(_ *rule, v *column.Vector) accumulator {
	return &union{choice: choice{none}, in: v, out: column.New(v.Type)}
}

func (u *union) seed(row int32) { u.row, u.bits = row, nil }

func (u *union) add(row int32) (err error) {
	if row == none || u.row == none {
		u.row = max(u.row, row)
		return nil
	}
	if u.bits == nil {
		if u.bits, err = parseBitmap(u.in, int(u.row)); err != nil {
			return err
		}
	}
	more, err := parseBitmap(u.in, int(row))
	if err == nil {
		u.bits.Or(more)
	}
	return err
}

func (u *union) addLate(row int32) error { return u.add(row) }

func (u *union) end() (column.Ref, error) {
	if u.bits == nil {
		return u.choice.end()
	}
	u.bits.RunOptimize()
	data, err := u.bits.ToBytes()
	u.out.AppendBytes(data)
	u.seed(none)
	return lastComputed(u.out), err
}

func (u *union) computed() *column.Vector { return u.out }

func parseBitmap(v *column.Vector, row int) (*roaring.Bitmap, error) {
	bits, _, err := bitmap.Parse(v.Bytes(row))
	if err != nil {
		return nil, fmt.Errorf("rbm32 needs a 32-bit Roaring bitmap in the portable format: %w", err)
	}
	return bits, nil
}

func checkBitmap(_ *rule, v *column.Vector, row int, _ bool) string {
	if _, err := parseBitmap(v, row); err != nil {
		return err.Error()
	}
	return ""
}
