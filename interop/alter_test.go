//go:build interop

package interop

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column/columntest"
	jd "github.com/lake/lake/internal/javadriver"
	lt "github.com/lake/lake/internal/laketest"
)

// alteration is one change, as each side spells it.
type alteration struct {
	name string
	lake format.Change
	java jd.Alteration
}

func adding(path string, t format.Type) alteration {
	return alteration{"add " + path, format.AddColumn(path, t), jd.AddColumn(path, t)}
}

func dropping(path string) alteration {
	return alteration{"drop " + path, format.DropColumn(path), jd.DropColumn(path)}
}

func renaming(path, name string) alteration {
	return alteration{"rename " + path, format.RenameColumn(path, name), jd.RenameColumn(path, name)}
}

func widening(path string, t format.Type) alteration {
	return alteration{"widen " + path, format.RetypeColumn(path, t), jd.RetypeColumn(path, t)}
}

func moving(name, after string) alteration {
	return alteration{"move " + name, format.MoveColumn(name, after), jd.MoveColumn(name, after)}
}

func (tb *table) alter(by side, a alteration) {
	tb.T.Helper()
	if by == byJava {
		lt.OK(tb.T, tb.java.Alter(a.java))
		return
	}
	_, err := tb.Alter(tb.T.Context(), a.lake)
	lt.OK(tb.T, err)
}

const alteredColumns = `id INT NOT NULL, p BOOLEAN NOT NULL, a INT, b VARCHAR(20), must SMALLINT NOT NULL, d DECIMAL(9, 2), f FLOAT, ts TIMESTAMP(3),
	r ROW<x INT, y STRING>, l ARRAY<ROW<x INT, y STRING>>, m MAP<INT, ROW<x INT, y STRING>>, e ARRAY<INT>`

var alterations = [][]alteration{
	{adding("c", format.Date()), adding("r.z", format.Double()), adding("l.element.z", format.Bytes()), adding("m.value.z", format.Int())},
	{dropping("a"), adding("a", format.Int()), dropping("r.y"), adding("r.y", format.String()), dropping("l.element.y")},
	{renaming("b", "was_b"), renaming("c", "b"), renaming("r.x", "w"), renaming("m.value.x", "w"), renaming("l", "list")},
	{moving("ts", "id"), moving("p", "e"), {"relax", format.DropNotNull("must"), jd.SetNullable("must", true)}},
	{
		widening("a", format.BigInt()), widening("was_b", format.String()), widening("d", format.Decimal(24, 4)), widening("f", format.Double()),
		widening("ts", format.Timestamp(6)), widening("r.w", format.BigInt()), widening("list.element.x", format.Decimal(12, 1)),
		widening("m.value.w", format.Double()), widening("e.element", format.BigInt()),
	},
	{
		{"comment", format.SetColumnComment("r.w", "wide"), jd.CommentColumn("r.w", "wide")},
		{"comment table", format.SetComment("altered"), jd.CommentTable("altered")},
		{"default", format.SetDefault("a", "7"), jd.SetDefault("a", "7")},
		{"set", format.SetOption("file.compression", "snappy"), jd.SetOption("file.compression", "snappy")},
		{"reset", format.ResetOption("owner"), jd.ResetOption("owner")},
	},
}

// One table is altered and written by lake and its twin by Java, and Java's
// reading of its own is the truth.
func TestEachSideReadsAfterTheOthersAlterations(t *testing.T) {
	for name, c := range map[string][2]string{
		"append":           {"", "bucket=-1"},
		"keyed":            {", PRIMARY KEY (id, p)", "bucket=2"},
		"partial-update":   {", PRIMARY KEY (id, p)", "bucket=1 " + partial},
		"deletion vectors": {", PRIMARY KEY (id, p)", "deletion-vectors.enabled=true"},
	} {
		t.Run(name, func(t *testing.T) {
			schema := define(t, "("+alteredColumns+c[0]+") PARTITIONED BY (p)", c[1], "owner=us num-sorted-run.compaction-trigger=20 compaction.min.file-num=20")
			tables, rng := []*table{create(t, byLake, schema), create(t, byJava, schema)}, seeded(9)
			compare := func(when string) {
				t.Helper()
				want := tables[byJava].agree(when + " by Java")
				tables[byLake].holds(when+" by lake", want)
				for c, f := range tables[byJava].fields() {
					for _, s := range sides {
						if f.Type.Atomic() {
							tables[s].checkFilter(byLake, want, condition{c, rng.IntN(want.Len()), oneOf(rng, "=", "<", ">=", "IS NULL")})
						}
					}
				}
			}
			for step, changes := range alterations {
				rows := numbered(rng, tables[byJava].fields(), 30*step, 50)
				for _, s := range sides {
					tables[s].write(s, jd.Rows{Batch: rows})
					for _, a := range changes {
						tables[s].alter(s, a)
					}
				}
				if got, want := lt.Must(tables[byLake].java.Schema()), lt.Must(tables[byJava].java.Schema()); !reflect.DeepEqual(got.Fields, want.Fields) || got.Comment != want.Comment {
					t.Fatalf("lake made %s, and Java %s", got.DDL("t"), want.DDL("t"))
				}
				compare(fmt.Sprint("after ", changes[0].name))
			}
			rows := numbered(rng, tables[byJava].fields(), 0, 20)
			for _, s := range sides {
				sameRows(t, "the first snapshots", tables[s].scan(atSnapshot(2)), tables[s].query(tables[s].java.AtSnapshot(2), jd.Query{}))
				tables[s].write(s.other(), jd.Rows{Batch: rows})
				tables[s].compact(s.other(), true)
			}
			compare("compacted after changes")
		})
	}
}

func TestLakeReadsAndWritesAfterJavaChangesAKeyColumn(t *testing.T) {
	tb := create(t, byJava, define(t, "(k INT, j STRING, v INT, PRIMARY KEY (k, j))", "bucket=3"))
	tb.put(byJava, "1 a 1", "2 b 2", "3 c 3")
	check(t, tb.java.Alter(jd.RenameColumn("k", "id"), jd.MoveColumn("j", ""), jd.MoveColumn("v", "j")))
	tb.put(byLake, "a 10 1", "-D b NULL 2")
	tb.has("a 10 1", "c 3 3")
	tb.compact(byLake, true)
	tb.has("a 10 1", "c 3 3")
}

// Each of these changes how Java lays a table out.
func TestLakeReadsAndExtendsJavasOtherLayouts(t *testing.T) {
	for _, options := range []string{
		"data-file.thin-mode=true",
		"metadata.stats-mode=none fields.s.stats-mode=truncate(2) fields.n.stats-mode=counts",
		"metadata.stats-mode=none fields.s.stats-mode=full metadata.stats-dense-store=false",
		"file-index.bloom-filter.columns=s file-index.bitmap.columns=n deletion-vectors.enabled=true",
		"file-index.bloom-filter.columns=s file-index.in-manifest-threshold=1b deletion-vectors.enabled=true",
		"deletion-vectors.enabled=true deletion-vectors.bitmap64=true",
		"deletion-vectors.enabled=true index-file-in-data-file-dir=true bucket=-1",
		"deletion-vectors.enabled=true deletion-vectors.merge-on-read=true write-only=true",
		"file.suffix.include.compression=true data-file.prefix=part- changelog-producer=input changelog-file.prefix=log-",
		"parquet.writer.version=v2",
		"parquet.enable.dictionary=false parquet.page.row.count.limit=100 parquet.block.size=4096",
		"force-lookup=true",
	} {
		t.Run(options, func(t *testing.T) {
			schema := define(t, "(id INT, p BOOLEAN, s STRING, n INT, x DOUBLE, PRIMARY KEY (id, p)) PARTITIONED BY (p)", options)
			if _, dynamic := schema.Options["bucket"]; !dynamic {
				schema.Options["bucket"] = "1"
			}
			tb, twin, rng := create(t, byJava, schema), create(t, byLake, define(t, "(id INT, p BOOLEAN, s STRING, n INT, x DOUBLE, PRIMARY KEY (id, p))")), seeded(10)
			for step, by := range []side{byJava, byJava, byLake, byJava, byLake} {
				rows := jd.Rows{Batch: numbered(rng, schema.Fields, 100*step, 3000>>step)}
				tb.write(by, rows)
				twin.write(byLake, rows)
				want := twin.read(byLake)
				tb.holds(fmt.Sprint("step ", step), want)
				for c := range want {
					tb.checkFilter(by.other(), want, condition{c, rng.IntN(want.Len()), "="})
				}
			}
			tb.compact(byLake, true)
			tb.tidy(byJava)
			tb.holds("compacted and tidied", twin.read(byLake))
		})
	}
}

func TestLakeReadsJavasAvroFiles(t *testing.T) {
	var types []format.Type
	for _, t := range everyType() {
		if t.Kind() != format.KindTimestamp && t.Kind() != format.KindTimestampLTZ || t.Precision() <= 6 { // Java's limit
			types = append(types, t, t.NotNull())
		}
	}
	for _, codec := range []string{"zstd", "snappy", "deflate", "null"} {
		t.Run(codec, func(t *testing.T) {
			schema := define(t, "(id INT, "+columnsOf(types...)+", PRIMARY KEY (id))", "bucket=1")
			schema.Options["file.format"], schema.Options["file.compression"] = "avro", codec
			tb, rows := create(t, byJava, schema), numbered(seeded(11), schema.Fields, 0, 1500)
			tb.write(byJava, jd.Rows{Batch: rows})
			tb.write(byJava, deletesOf(rows.Slice(0, 100), len(rows)))
			columntest.Equal(t, tb.read(byLake), rows.Slice(100, rows.Len()))
			check(t, tb.java.Alter(jd.SetOption("file.format", "parquet"), jd.SetOption("file.compression", "zstd")))
			tb.write(byLake, jd.Rows{Batch: rows.Slice(0, 50)})
			tb.compact(byLake, true)
			tb.holds("turned to Parquet", joined(rows.Slice(0, 50), rows.Slice(100, rows.Len())))
		})
	}
}
