package format

import (
	"slices"
	"strings"

	"github.com/lake/lake/internal/sqltext"
)

// ParseCreateTable reads a CREATE TABLE statement in Flink's or Spark's style
// and builds its schema as [Builder.Build] does. The table's name is ignored.
func ParseCreateTable(sql string) (*Schema, error) {
	p := createParser{sqltext.NewCursor(sql), NewSchema()}
	p.Expect("CREATE")
	p.Accept("EXTERNAL")
	p.Expect("TABLE")
	p.Accept("IF", "NOT", "EXISTS")
	if !p.Peek().Is("(") {
		skipTableName(p.Cursor)
	}
	p.List(p.element)
	for p.clause() {
		continue
	}
	p.Accept(";")
	if err := p.Finish(); err != nil {
		return nil, err
	}
	return p.table.Build()
}

type createParser struct {
	*sqltext.Cursor
	table *Builder
}

func skipTableName(c *sqltext.Cursor) {
	c.Path("a table name")
	for c.Accept("-") {
		c.Path("a table name")
	}
}

func (p createParser) element() {
	start := p.Peek()
	if _, isType := typesByName[strings.ToUpper(p.Ahead().Text)]; !isType && p.Accept("CONSTRAINT") {
		p.Name("a constraint name")
		if !p.Peek().Is("PRIMARY") {
			p.Expected("PRIMARY KEY, the only constraint")
		}
	}
	switch {
	case p.Accept("PRIMARY", "KEY"):
		var columns []string
		p.List(func() { columns = append(columns, p.Name("a column name")) })
		p.primaryKey(start, columns)
	case p.Accept("WATERMARK", "FOR"), p.Accept("UNIQUE", "("), p.Accept("FOREIGN", "KEY"), p.Accept("CHECK", "("):
		p.Fail(start, "a table has columns and a PRIMARY KEY, but no %s; remove it", strings.ToUpper(start.Text))
	default:
		p.column(p.Name("a column name"))
	}
}

func (p createParser) column(name string) {
	column := parseDefinition(p.Cursor, name, func(at sqltext.Token) { p.primaryKey(at, []string{name}) })
	p.table.draft.Fields = append(p.table.draft.Fields, column)
}

func (p createParser) primaryKey(at sqltext.Token, columns []string) {
	if p.table.draft.PrimaryKey != nil {
		p.Fail(at, "a table has one primary key; for several columns write PRIMARY KEY (a, b)")
	}
	p.Accept("NOT", "ENFORCED")
	p.table.PrimaryKey(columns...)
}

// parseDefinition reads a column's type and what follows it, in any order.
// It calls onKey after the words PRIMARY KEY.
func parseDefinition(c *sqltext.Cursor, name string, onKey func(at sqltext.Token)) Field {
	if at := c.Peek(); at.Is("AS") {
		c.Fail(at, "a table cannot have computed columns; give %q a type", name)
	}
	column := Field{Name: name, Type: parseType(c, 0)}
	for {
		switch at := c.Peek(); {
		case c.Accept("NOT", "NULL"):
			column.Type = column.Type.NotNull()
		case column.Type.Nullable() && c.Accept("NULL"):
		case c.Accept("COMMENT"):
			column.Comment = parseText(c)
		case c.Accept("DEFAULT"):
			if column.Default = storeDefault(column.Type, parseLiteral(c)); column.Default != nil {
				c.Check(at, checkDefault(column.Type, *column.Default))
			}
		case c.Accept("PRIMARY", "KEY"):
			onKey(at)
		default:
			return column
		}
	}
}

// clause reads one clause after the columns, if there is one.
func (p createParser) clause() bool {
	switch at := p.Peek(); {
	case p.Accept("COMMENT"):
		p.table.TableComment(parseText(p.Cursor))
	case p.Accept("USING"):
		if provider := p.Name("paimon"); !strings.EqualFold(provider, "paimon") {
			p.Fail(at, "a table is USING paimon, not %q", provider)
		}
	case p.Accept("PARTITIONED"):
		p.Expect("BY")
		p.List(p.partitionColumn)
	case p.Accept("WITH"), p.Accept("TBLPROPERTIES"), p.Accept("OPTIONS"):
		p.List(p.option)
	case at.Kind == sqltext.End, at.Is(";"):
		return false
	default:
		p.Expected("COMMENT, PARTITIONED BY, WITH or TBLPROPERTIES")
	}
	return !p.Failed()
}

// partitionColumn also takes Spark's form, which declares the column here.
func (p createParser) partitionColumn() {
	at := p.Peek()
	name := p.Name("a column name")
	if p.Peek().Is("(") {
		p.Fail(at, "a table is partitioned by columns, not by functions of them; add a column for the value")
	}
	if p.Peek().Kind == sqltext.Word {
		p.column(name)
	}
	p.table.draft.PartitionKeys = append(p.table.draft.PartitionKeys, name)
}

func (p createParser) option() {
	at := p.Peek()
	key, value := parseOption(p.Cursor)
	if earlier, ok := p.table.draft.Options[key]; ok && earlier != value {
		p.Fail(at, "option %s is given twice; keep one", key)
	}
	p.table.Option(key, value)
}

func parseOption(c *sqltext.Cursor) (key, value string) {
	key = parseOptionKey(c)
	c.Accept("=")
	if token := c.Peek(); token.Kind == sqltext.Word && !slices.ContainsFunc([]string{"TRUE", "FALSE"}, token.Is) ||
		token.Kind == sqltext.End || token.Is(",") || token.Is(")") {
		c.Expected("the option's value in single quotes")
	}
	if text := parseLiteral(c); text != nil {
		value = *text
	}
	return key, value
}

func parseOptionKey(c *sqltext.Cursor) string {
	const what = "an option name in single quotes"
	if c.Peek().Kind == sqltext.String {
		return c.Next().Text
	}
	key := strings.Join(c.Path(what), ".")
	for c.Peek().Is("-") && c.Ahead().IsName() {
		key += c.Next().Text + strings.Join(c.Path(what), ".")
	}
	return key
}
