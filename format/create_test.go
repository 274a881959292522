package format_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/options"
)

const clicksDDL = `CREATE TABLE clicks (site STRING NOT NULL, click_id STRING NOT NULL, body STRING)
WITH ('deduplication.key' = 'site,click_id', 'bucket.num' = '8');`

func create(t testing.TB, ddl string) *format.Schema {
	t.Helper()
	if !strings.HasPrefix(ddl, "CREATE") {
		ddl = "CREATE TABLE t " + ddl
	}
	s, err := format.ParseCreateTable(ddl)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantEqual(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantRefusal(t *testing.T, input string, err error, want string) {
	t.Helper()
	if !errors.Is(err, errs.ErrRejected) && !errors.Is(err, errs.ErrUnsupported) || !strings.Contains(err.Error(), want) {
		t.Errorf("%s\ngot %v\nwant a refusal with %q", input, err, want)
	}
}

func wantRoundTrips(t testing.TB, s *format.Schema) {
	t.Helper()
	wantEqual(t, create(t, s.DDL("db.t")), s)
	data, err := json.Marshal(s)
	var back format.Schema
	if err := errors.Join(err, json.Unmarshal(data, &back)); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, &back, s)
}

func TestD1StatementAndBuilderMakeTheSameLog(t *testing.T) {
	built, err := format.NewSchema().
		Column("site", format.String().NotNull()).Column("click_id", format.String().NotNull()).Column("body", format.String()).
		DeduplicationKey("site", "click_id").Option("bucket", "8").Build()
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, create(t, clicksDDL), built)
	wantEqual(t, built.Options, map[string]string{
		"deduplication.key": "site,click_id", "bucket": "8", "bucket-key": "site,click_id",
		"commit.callbacks": options.GuardClass, "snapshot.time-retained": "7 d",
	})
	wantRoundTrips(t, built)
}
