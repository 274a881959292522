package format

// RowKind says what a row does to a keyed table.
type RowKind uint8

// The kinds, numbered as data files store them.
const (
	Insert       RowKind = iota // +I
	UpdateBefore                // -U: the old image of an updated row
	UpdateAfter                 // +U: the new image
	Delete                      // -D
)

var rowKindNames = [...]string{"+I", "-U", "+U", "-D"}

// String returns +I, -U, +U or -D.
func (k RowKind) String() string {
	if k > Delete {
		return "invalid row kind"
	}
	return rowKindNames[k]
}

// Retracts reports whether the kind takes a row away: -U or -D.
func (k RowKind) Retracts() bool { return k&1 == 1 }

// ParseRowKind reads +I, -U, +U or -D, in either case.
func ParseRowKind(text string) (kind RowKind, ok bool) {
	for k, name := range rowKindNames {
		if len(text) == 2 && text[0] == name[0] && text[1]&^0x20 == name[1] {
			return RowKind(k), true
		}
	}
	return 0, false
}
