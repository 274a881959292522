package format

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/sqltext"
	"github.com/lake/lake/internal/suggest"
)

// ParseType reads a SQL type in Flink's or Spark's spelling, such as
// "DECIMAL(10, 2) NOT NULL" or "MAP<STRING, ARRAY<INT>>".
func ParseType(text string) (Type, error) {
	c := sqltext.NewCursor(text)
	t := parseType(c, 0)
	if err := c.Finish(); err != nil {
		return Type{}, err
	}
	return t, nil
}

// typesByName holds each type with the parameters it has when none are given.
var typesByName = map[string]Type{
	"BOOLEAN": Boolean(), "BOOL": Boolean(),
	"TINYINT": TinyInt(), "BYTE": TinyInt(), "SMALLINT": SmallInt(), "SHORT": SmallInt(),
	"INT": Int(), "INTEGER": Int(), "BIGINT": BigInt(), "LONG": BigInt(),
	"FLOAT": Float(), "REAL": Float(), "DOUBLE": Double(),
	"DECIMAL": Decimal(10, 0), "DEC": Decimal(10, 0), "NUMERIC": Decimal(10, 0),
	"CHAR": Char(1), "CHARACTER": Char(1), "VARCHAR": String(), "STRING": String(), "TEXT": String(),
	"BINARY": Bytes(), "VARBINARY": Bytes(), "BYTES": Bytes(),
	"DATE": Date(), "TIME": Time(0),
	"TIMESTAMP": Timestamp(6), "TIMESTAMP_NTZ": Timestamp(6), "TIMESTAMP_LTZ": TimestampLTZ(6),
	"ARRAY": {kind: KindArray}, "MULTISET": {kind: KindMultiset}, "MAP": {kind: KindMap},
	"ROW": {kind: KindRow}, "STRUCT": {kind: KindRow},
}

var unimplementedTypes = []string{"BLOB", "VARIANT", "VECTOR", "GEOMETRY", "GEOGRAPHY"}

func parseType(c *sqltext.Cursor, depth int) Type {
	start := c.Peek()
	t := parseNullability(c, parseBareType(c, depth))
	for {
		switch {
		case depth > maxNesting:
			c.Check(start, errTooDeep())
			return t
		case c.Accept("ARRAY"):
			t = Array(t)
		case c.Accept("MULTISET"):
			t = Multiset(t)
		default:
			if !c.Failed() {
				c.Check(start, checkType(t, 0))
			}
			return t
		}
		t = parseNullability(c, t)
		depth++
	}
}

func parseNullability(c *sqltext.Cursor, t Type) Type {
	if t.notNull = c.Accept("NOT", "NULL"); !t.notNull {
		c.Accept("NULL")
	}
	return t
}

func parseBareType(c *sqltext.Cursor, depth int) Type {
	token := c.Peek()
	name := strings.ToUpper(token.Text)
	t, known := typesByName[name]
	switch {
	case token.Kind != sqltext.Word:
		c.Expected("a type")
	case depth > maxNesting:
		c.Check(token, errTooDeep())
	case slices.Contains(unimplementedTypes, name):
		c.Check(token, errs.Unsupported("lake does not implement the type %s", name))
	case !known:
		c.Fail(token, "unknown type %q%s", token.Text, suggest.Hint(name, slices.Sorted(maps.Keys(typesByName))))
	case t.Atomic():
		c.Next()
		return parseParameters(c, t, name)
	default:
		c.Next()
		return parseMembers(c, t.kind, depth+1)
	}
	return Type{}
}

func parseParameters(c *sqltext.Cursor, t Type, name string) Type {
	if t.kind == KindDouble {
		c.Accept("PRECISION")
	}
	if t.kind >= KindDecimal && t.kind != KindDate && c.Accept("(") {
		if name == "BINARY" {
			t.kind = KindBinary
		}
		t.size = parseSize(c)
		if t.kind == KindDecimal && c.Accept(",") {
			t.scale = parseSize(c)
		}
		c.Expect(")")
	}
	switch at := c.Peek(); {
	case t.kind != KindTime && t.kind != KindTimestamp, c.Accept("WITHOUT", "TIME", "ZONE"):
	case t.kind == KindTimestamp && c.Accept("WITH", "LOCAL", "TIME", "ZONE"):
		t.kind = KindTimestampLTZ
	case c.Accept("WITH", "TIME", "ZONE"):
		c.Fail(at, "no type keeps a time zone; TIMESTAMP WITH LOCAL TIME ZONE keeps an instant")
	}
	return t
}

func parseSize(c *sqltext.Cursor) int {
	n, err := strconv.ParseInt(c.Peek().Text, 10, 32)
	if err != nil || c.Peek().Kind != sqltext.Number {
		c.Expected("a whole number up to " + strconv.Itoa(maxLength))
	}
	c.Next()
	return int(n)
}

func parseMembers(c *sqltext.Cursor, kind Kind, depth int) Type {
	closer := ">"
	if kind == KindRow && c.Accept("(") {
		closer = ")"
	} else {
		c.Expect("<")
	}
	defer c.Expect(closer)
	switch kind {
	case KindArray:
		return Array(parseType(c, depth))
	case KindMultiset:
		return Multiset(parseType(c, depth))
	case KindMap:
		key := parseType(c, depth)
		c.Expect(",")
		return Map(key, parseType(c, depth))
	default:
		var members []Field
		for more := true; more; more = c.Accept(",") {
			member := Field{Name: c.Name("a field name")}
			c.Accept(":")
			member.Type = parseType(c, depth)
			if c.Accept("COMMENT") || c.Peek().Kind == sqltext.String {
				member.Comment = parseText(c)
			}
			members = append(members, member)
		}
		return Row(members...)
	}
}

// parseText reads a string, which Spark may put in double quotes.
func parseText(c *sqltext.Cursor) string {
	if kind := c.Peek().Kind; kind != sqltext.String && kind != sqltext.QuotedName {
		c.Expected("text in single quotes")
	}
	return c.Next().Text
}
