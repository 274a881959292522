package format_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/lake/lake/format"
)

const richDDL = `CREATE TABLE t (p DATE, k BIGINT COMMENT 'key', g INT, v DECIMAL(9, 2) DEFAULT 1.5, s STRING DEFAULT 'it''s',
	r ARRAY<ROW<x INT NOT NULL, y MAP<STRING, TIME(3)> COMMENT 'deep'>>, PRIMARY KEY (p, k) NOT ENFORCED) PARTITIONED BY (p)
	WITH ('merge-engine' = 'partial-update', 'fields.g.sequence-group' = 'v,s', 'fields.v.aggregate-function' = 'sum')`

func FuzzParseType(f *testing.F) {
	f.Add("MAP<STRING NOT NULL, ROW(a TIMESTAMP(3) WITH LOCAL TIME ZONE, `b``` DECIMAL(3,1) ARRAY)>")
	f.Add("struct<a: binary(2) comment 'x'> multiset")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := format.ParseType(text); err == nil {
			if again, err := format.ParseType(parsed.String()); err != nil || !again.Equal(parsed) {
				t.Errorf("%s reads back as %s, %v", parsed, again, err)
			}
		}
	})
}

func FuzzParseCreateTable(f *testing.F) {
	f.Add(clicksDDL)
	f.Add(richDDL)
	f.Add(`create table a.b (k int, t timestamp default timestamp '2025-01-01T00:00:00') using paimon partitioned by (p int) options (a.b 1)`)
	f.Fuzz(func(t *testing.T, sql string) {
		if s, err := format.ParseCreateTable(sql); err == nil && utf8.ValidString(sql) {
			wantRoundTrips(t, s)
		}
	})
}

func FuzzParseAlterTable(f *testing.F) {
	f.Add("ADD (c ROW<a INT> COMMENT 'x' AFTER k, r.element.z INT), DROP s, RENAME v TO w")
	f.Add("MODIFY r ARRAY<ROW<x BIGINT, y MAP<STRING, TIME(3)>>>; ALTER TABLE t ALTER COLUMN v SET DEFAULT 2 FIRST")
	f.Add("SET ('write-only' = 'true'), RESET ('snapshot.time-retained'), COMMENT 'c'")
	s := create(f, richDDL)
	f.Fuzz(func(t *testing.T, actions string) {
		if next, err := tryAlter(s, actions); err == nil {
			wantEqual(t, next.Validate(), nil)
		}
		wantEqual(t, s, create(t, richDDL))
	})
}

func FuzzSchemaJSON(f *testing.F) {
	f.Add([]byte(storedSchema))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s, again format.Schema
		if s.UnmarshalJSON(data) != nil {
			return
		}
		_, _ = s.Alter(format.SetComment(s.DDL("t")))
		stored, err := json.Marshal(s)
		wantEqual(t, []error{err, json.Unmarshal(stored, &again)}, []error{nil, nil})
		wantEqual(t, again, s)
	})
}
