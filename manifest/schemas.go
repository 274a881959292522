package manifest

import (
	"fmt"
	"strings"
)

// The Avro schemas of Paimon 2.0, which every release from 1.0 to 2.1 reads.
var (
	listFormat = newFileFormat(record("",
		field("_VERSION", `"int"`), field("_FILE_NAME", `"string"`), field("_FILE_SIZE", `"long"`),
		field("_NUM_ADDED_FILES", `"long"`), field("_NUM_DELETED_FILES", `"long"`),
		statsField("", "_PARTITION_STATS"), field("_SCHEMA_ID", `"long"`),
		optional("_MIN_BUCKET", `"int"`), optional("_MAX_BUCKET", `"int"`),
		optional("_MIN_LEVEL", `"int"`), optional("_MAX_LEVEL", `"int"`),
		optional("_MIN_ROW_ID", `"long"`), optional("_MAX_ROW_ID", `"long"`),
	), "_FILE_NAME", "_FILE_SIZE", "_NUM_ADDED_FILES", "_NUM_DELETED_FILES", "_PARTITION_STATS")

	manifestFormat = newFileFormat(record("",
		field("_VERSION", `"int"`), field("_KIND", `"int"`), field("_PARTITION", `"bytes"`),
		field("_BUCKET", `"int"`), field("_TOTAL_BUCKETS", `"int"`),
		field("_FILE", record("__FILE",
			field("_FILE_NAME", `"string"`), field("_FILE_SIZE", `"long"`), field("_ROW_COUNT", `"long"`),
			field("_MIN_KEY", `"bytes"`), field("_MAX_KEY", `"bytes"`),
			statsField("__FILE", "_KEY_STATS"), statsField("__FILE", "_VALUE_STATS"),
			field("_MIN_SEQUENCE_NUMBER", `"long"`), field("_MAX_SEQUENCE_NUMBER", `"long"`),
			field("_SCHEMA_ID", `"long"`), field("_LEVEL", `"int"`), field("_EXTRA_FILES", array(`"string"`)),
			optional("_CREATION_TIME", `{"type":"long","logicalType":"timestamp-millis"}`),
			optional("_DELETE_ROW_COUNT", `"long"`), optional("_EMBEDDED_FILE_INDEX", `"bytes"`),
			optional("_FILE_SOURCE", `"int"`), optional("_VALUE_STATS_COLS", array(`"string"`)),
			optional("_EXTERNAL_PATH", `"string"`), optional("_FIRST_ROW_ID", `"long"`),
			optional("_WRITE_COLS", array(`"string"`)),
		)),
	), "_KIND", "_PARTITION", "_BUCKET", "_TOTAL_BUCKETS", "_FILE_NAME", "_FILE_SIZE", "_ROW_COUNT", "_MIN_KEY", "_MAX_KEY",
		"_MIN_SEQUENCE_NUMBER", "_MAX_SEQUENCE_NUMBER", "_SCHEMA_ID", "_LEVEL")

	indexFormat = newFileFormat(record("",
		field("_VERSION", `"int"`), field("_KIND", `"int"`), field("_PARTITION", `"bytes"`), field("_BUCKET", `"int"`),
		field("_INDEX_TYPE", `"string"`), field("_FILE_NAME", `"string"`), field("_FILE_SIZE", `"long"`), field("_ROW_COUNT", `"long"`),
		optional("_DELETIONS_VECTORS_RANGES", array(nullOr(record("__DELETIONS_VECTORS_RANGES",
			field("f0", `"string"`), field("f1", `"int"`), field("f2", `"int"`), optional("_CARDINALITY", `"long"`))))),
		optional("_EXTERNAL_PATH", `"string"`),
		optional("_GLOBAL_INDEX", record("__GLOBAL_INDEX",
			field("_ROW_RANGE_START", `"long"`), field("_ROW_RANGE_END", `"long"`), field("_INDEX_FIELD_ID", `"int"`),
			optional("_EXTRA_FIELD_IDS", array(`"int"`)), optional("_INDEX_META", `"bytes"`), optional("_SOURCE_META", `"bytes"`))),
	), "_KIND", "_PARTITION", "_BUCKET", "_INDEX_TYPE", "_FILE_NAME", "_FILE_SIZE", "_ROW_COUNT")
)

func record(suffix string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":"record%s","namespace":"org.apache.paimon.avro.generated","fields":[%s]}`,
		suffix, strings.Join(fields, ","))
}

func field(name, avroType string) string { return fmt.Sprintf(`{"name":%q,"type":%s}`, name, avroType) }

func optional(name, avroType string) string {
	return fmt.Sprintf(`{"name":%q,"type":%s,"default":null}`, name, nullOr(avroType))
}

func nullOr(avroType string) string { return `["null",` + avroType + `]` }

func array(items string) string { return `{"type":"array","items":` + items + `}` }

func statsField(parent, name string) string {
	return field(name, record(parent+"_"+name,
		field("_MIN_VALUES", `"bytes"`), field("_MAX_VALUES", `"bytes"`), optional("_NULL_COUNTS", array(nullOr(`"long"`)))))
}
