package format

import (
	"slices"

	"github.com/lake/lake/internal/sqltext"
)

// ParseAlterTable reads ALTER TABLE statements in Flink's or Spark's style,
// separated by semicolons. The table's name is ignored.
func ParseAlterTable(sql string) ([]Change, error) {
	p := alterParser{Cursor: sqltext.NewCursor(sql)}
	for more := true; more; more = p.Accept(";") && p.Peek().Kind != sqltext.End {
		p.Expect("ALTER", "TABLE")
		p.Accept("IF", "EXISTS")
		skipTableName(p.Cursor)
		for p.action(); p.Accept(","); {
			p.action()
		}
	}
	if err := p.Finish(); err != nil {
		return nil, err
	}
	return p.changes, nil
}

type alterParser struct {
	*sqltext.Cursor
	changes []Change
}

// commentOption is how Flink and Spark set a table's comment.
const commentOption = "comment"

var actionWords = []string{"ADD", "DROP", "RENAME", "MODIFY", "ALTER", "CHANGE", "SET", "RESET", "UNSET"}

func (p *alterParser) add(changes ...Change) { p.changes = append(p.changes, changes...) }

func (p *alterParser) action() {
	switch at := p.Peek(); {
	case p.Accept("ADD"):
		p.columns(p.addColumn)
	case p.Accept("DROP"):
		p.columns(func() { p.add(DropColumn(p.path())) })
	case p.Accept("MODIFY"):
		p.columns(p.modifyColumn)
	case p.Accept("RENAME", "TO"):
		p.Fail(at, "a table's name is its directory's, which ALTER TABLE does not move")
	case p.Accept("RENAME"):
		p.Accept("COLUMN")
		path := p.path()
		p.Expect("TO")
		p.add(RenameColumn(path, p.Name("the new name")))
	case p.Accept("ALTER"), p.Accept("CHANGE"):
		p.Accept("COLUMN")
		p.alterColumn(p.path())
	case p.Accept("COMMENT"), p.Accept("SET", "COMMENT"):
		p.add(SetComment(parseText(p.Cursor)))
	case p.Accept("SET"):
		p.Accept("TBLPROPERTIES")
		p.List(p.setOption)
	case p.Accept("RESET"), p.Accept("UNSET"):
		p.Accept("TBLPROPERTIES")
		p.Accept("IF", "EXISTS")
		p.List(p.resetOption)
	default:
		p.Expected("ADD, DROP, RENAME, MODIFY, ALTER COLUMN, COMMENT, SET or RESET")
	}
}

// columns reads the list after ADD, DROP or MODIFY, in parentheses or not.
func (p *alterParser) columns(item func()) {
	at := p.Peek()
	if !p.Accept("COLUMN") && !p.Accept("COLUMNS") &&
		(p.Accept("PRIMARY", "KEY") || p.Accept("CONSTRAINT") || p.Accept("PARTITION", "(") || p.Accept("WATERMARK", "FOR")) {
		p.Fail(at, "ALTER TABLE changes only columns, comments and options; keys are fixed, and lakectl drop-partition drops partitions")
	}
	if p.Peek().Is("(") {
		p.List(item)
		return
	}
	for item(); p.Peek().Is(",") && !slices.ContainsFunc(actionWords, p.Ahead().Is); item() {
		p.Next()
	}
}

func (p *alterParser) path() string { return joinNames(p.Path("a column name"), ".") }

func (p *alterParser) definition(path string) Field {
	return parseDefinition(p.Cursor, path, func(at sqltext.Token) { p.Fail(at, "a table's primary key cannot change") })
}

func (p *alterParser) addColumn() {
	path := p.path()
	column := p.definition(path)
	p.add(AddColumn(path, column.Type))
	p.describe(path, column)
}

// modifyColumn restates a column as Flink does: without NOT NULL it becomes
// nullable, unless it is in the key.
func (p *alterParser) modifyColumn() {
	path := p.path()
	column := p.definition(path)
	p.add(changeField("retype", path, func(s *Schema, at *place, f *Field) error {
		return s.retype(at, f, column.Type, s.inKey(at) && !f.Type.Nullable())
	}))
	p.describe(path, column)
}

func (p *alterParser) describe(path string, column Field) {
	if column.Comment != "" {
		p.add(SetColumnComment(path, column.Comment))
	}
	if column.Default != nil {
		p.add(SetDefault(path, sqltext.Quote(bareDefault(*column.Default))))
	}
	p.position(path)
}

func (p *alterParser) position(path string) bool {
	switch {
	case p.Accept("FIRST"):
		p.add(MoveColumn(path, ""))
	case p.Accept("AFTER"):
		p.add(MoveColumn(path, p.Name("a column name")))
	default:
		return false
	}
	return true
}

func (p *alterParser) alterColumn(path string) {
	if !p.columnAction(path) {
		p.Expected("TYPE, COMMENT, DROP NOT NULL, SET DEFAULT, DROP DEFAULT, FIRST or AFTER")
	}
	for p.columnAction(path) {
		continue
	}
}

func (p *alterParser) columnAction(path string) bool {
	switch at := p.Peek(); {
	case p.Accept("TYPE"), p.Accept("SET", "DATA", "TYPE"):
		p.add(RetypeColumn(path, parseType(p.Cursor, 0)))
	case p.Accept("COMMENT"):
		p.add(SetColumnComment(path, parseText(p.Cursor)))
	case p.Accept("DROP", "NOT", "NULL"):
		p.add(DropNotNull(path))
	case p.Accept("SET", "NOT", "NULL"):
		p.Fail(at, "old rows may hold nulls, so a column cannot become NOT NULL")
	case p.Accept("DROP", "DEFAULT"), p.Accept("SET", "DEFAULT", "NULL"):
		p.add(SetDefault(path, "NULL"))
	case p.Accept("SET", "DEFAULT"):
		if text := parseLiteral(p.Cursor); text != nil {
			p.add(SetDefault(path, sqltext.Quote(*text)))
		}
	default:
		return p.position(path)
	}
	return true
}

func (p *alterParser) setOption() {
	if key, value := parseOption(p.Cursor); key == commentOption {
		p.add(SetComment(value))
	} else {
		p.add(SetOption(key, value))
	}
}

func (p *alterParser) resetOption() {
	key := parseOptionKey(p.Cursor)
	if p.add(ResetOption(key)); key == commentOption {
		p.add(SetComment(""))
	}
}
