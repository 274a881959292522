package merge

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/lake/lake/internal/column"
)

// listagg joins strings.
type listagg struct {
	addOnly
	in, out *column.Vector
	// delimiter joins values; separator splits them into tokens for distinct.
	delimiter, separator []byte
	distinct, present    bool
	text, spare          []byte
}

func startListagg(r *rule, v *column.Vector) accumulator {
	l := &listagg{in: v, out: column.New(v.Type), delimiter: []byte(","), distinct: r.Distinct}
	if r.Delimiter != nil {
		l.delimiter = []byte(*r.Delimiter)
	}
	if l.separator = l.delimiter; len(l.separator) == 0 {
		l.separator = []byte(" ")
	}
	return l
}

func (l *listagg) seed(row int32) {
	l.text = l.text[:0]
	if l.present = row != none; l.present {
		l.text = append(l.text, l.in.Bytes(int(row))...)
	}
}

func (l *listagg) add(row int32) error {
	if row != none {
		l.join(l.in.Bytes(int(row)))
	}
	return nil
}

func (l *listagg) addLate(row int32) error {
	l.text, l.spare = l.spare, l.text
	l.seed(row)
	l.join(l.spare)
	return nil
}

func (l *listagg) join(more []byte) {
	switch {
	case isBlank(more):
	case isBlank(l.text):
		l.text, l.present = append(l.text[:0], more...), true
	case !l.distinct:
		l.text = append(append(l.text, l.delimiter...), more...)
	default:
		before, passed := len(l.text), 0
		for token := range bytes.SplitSeq(more, l.separator) {
			if !isBlank(token) && !l.hasToken(l.text[:before], token) && !l.hasToken(more[:passed], token) {
				l.text = append(append(l.text, l.delimiter...), token...)
			}
			passed += len(token) + len(l.separator)
		}
	}
}

func (l *listagg) hasToken(text, token []byte) bool {
	if !bytes.Contains(text, token) {
		return false
	}
	for candidate := range bytes.SplitSeq(text, l.separator) {
		if bytes.Equal(candidate, token) {
			return true
		}
	}
	return false
}

func (l *listagg) end() (column.Ref, error) {
	if !l.present {
		return nullRef, nil
	}
	l.out.AppendBytes(l.text)
	l.seed(none)
	return lastComputed(l.out), nil
}

func (l *listagg) computed() *column.Vector { return l.out }

func lastComputed(out *column.Vector) column.Ref {
	return column.Ref{Source: fromComputed, Row: int32(out.Len - 1)}
}

var noBreakSpaces = []rune{'\u00a0', '\u2007', '\u202f'}

// isBlank reports whether text is all white space as Java counts it, which differs
// from [unicode.IsSpace].
func isBlank(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool {
		if r <= unicode.MaxASCII {
			return r > ' ' || r < '\t' || r > '\r' && r < '\x1c'
		}
		return !unicode.Is(unicode.Z, r) || slices.Contains(noBreakSpaces, r)
	})
}

func checkBlank(r *rule, v *column.Vector, row int, _ bool) string {
	if r.Type.Nullable() || !isBlank(v.Bytes(row)) {
		return ""
	}
	return "listagg merges blank strings to null, but the column is NOT NULL; make it nullable"
}
