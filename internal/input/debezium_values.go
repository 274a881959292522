package input

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/valuetext"
)

// connectSchema is a Kafka Connect schema, as an event's envelope holds it.
type connectSchema struct {
	Type, Name, Field   string
	Fields              []connectSchema
	Items, Keys, Values *connectSchema
	Parameters          map[string]string
}

const (
	connectDecimal  = "org.apache.kafka.connect.data.Decimal"
	variableDecimal = "io.debezium.data.VariableScaleDecimal"
	day             = 24 * time.Hour
)

// timeEncodings gives the type and unit of each logical type for times. Those
// without a unit are ISO 8601.
var timeEncodings = map[string]struct {
	t    format.Type
	unit time.Duration
}{
	"io.debezium.time.Date":                   {format.Date(), day},
	"io.debezium.time.Time":                   {format.Time(3), time.Millisecond},
	"io.debezium.time.MicroTime":              {format.Time(3), time.Microsecond},
	"io.debezium.time.NanoTime":               {format.Time(3), time.Nanosecond},
	"io.debezium.time.Timestamp":              {format.Timestamp(3), time.Millisecond},
	"io.debezium.time.MicroTimestamp":         {format.Timestamp(6), time.Microsecond},
	"io.debezium.time.NanoTimestamp":          {format.Timestamp(9), time.Nanosecond},
	"io.debezium.time.ZonedTimestamp":         {format.TimestampLTZ(6), 0},
	"io.debezium.time.IsoDate":                {format.Date(), 0},
	"io.debezium.time.IsoTime":                {format.Time(3), 0},
	"io.debezium.time.IsoTimestamp":           {format.Timestamp(6), 0},
	"org.apache.kafka.connect.data.Date":      {format.Date(), day},
	"org.apache.kafka.connect.data.Time":      {format.Time(3), time.Millisecond},
	"org.apache.kafka.connect.data.Timestamp": {format.Timestamp(3), time.Millisecond},
}

var connectTypes = map[string]format.Type{
	"boolean": format.Boolean(), "int8": format.TinyInt(), "int16": format.SmallInt(), "int32": format.Int(), "int64": format.BigInt(),
	"float": format.Float(), "float32": format.Float(), "double": format.Double(), "float64": format.Double(), "bytes": format.Bytes(),
}

// rowSchema returns the schema of the row in an envelope, or nil if there is none.
func (r *eventReader) rowSchema(raw []byte) (*connectSchema, error) {
	if isNull(raw) {
		return nil, nil
	}
	if !bytes.Equal(raw, r.schemaText) {
		var envelope connectSchema
		if err := json.Unmarshal(raw, &envelope); err != nil {
			return nil, fmt.Errorf("the event's schema is not a Kafka Connect schema: %w", err)
		}
		r.schemaText, r.schema = raw, envelope.member("after")
	}
	return r.schema, nil
}

func (s *connectSchema) member(name string) *connectSchema {
	for i := 0; s != nil && i < len(s.Fields); i++ {
		if s.Fields[i].Field == name {
			return &s.Fields[i]
		}
	}
	return nil
}

func (s *connectSchema) columnType(depth int) format.Type {
	if s == nil || depth > maxDepth {
		return format.String()
	}
	if encoding, ok := timeEncodings[s.Name]; ok {
		return encoding.t
	}
	switch t, plain := connectTypes[s.Type]; {
	case s.Name == connectDecimal:
		scale, _ := strconv.Atoi(s.Parameters["scale"])
		precision, err := strconv.Atoi(s.Parameters["connect.decimal.precision"])
		if err != nil {
			precision = maxDecimalDigits
		}
		if scale >= 0 && scale <= precision && precision > 0 && precision <= maxDecimalDigits {
			return format.Decimal(precision, scale)
		}
	case s.Name == variableDecimal:
	case plain:
		return t
	case s.Type == "array":
		return format.Array(s.Items.columnType(depth + 1))
	case s.Type == "map" && s.Keys != nil && s.Keys.Type == "string":
		return format.Map(format.String(), s.Values.columnType(depth+1))
	case s.Type == "struct" && len(s.Fields) > 0:
		fields := make([]format.Field, len(s.Fields))
		for i, f := range s.Fields {
			fields[i] = format.Field{Name: f.Field, Type: f.columnType(depth + 1)}
		}
		return format.Row(fields...)
	}
	return format.String()
}

// appendRow writes a row as plain JSON, with its times and decimals as text.
// Without names, or a schema, it knows no types and changes nothing.
func (r *eventReader) appendRow(dst []byte, row object, schema *connectSchema, fields []format.Field, names *nameIndex) ([]byte, error) {
	dst = append(dst, '{')
	for i, m := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		var (
			to  format.Type
			err error
		)
		if names != nil {
			if field := names.find(m.name); field >= 0 {
				to = fields[field].Type
			}
		}
		if dst, err = r.appendValue(append(valuetext.AppendQuoted(dst, m.name), ':'), m.raw, schema.member(m.name), to); err != nil {
			return nil, inColumn(m.name, err)
		}
	}
	return append(dst, '}'), nil
}

func (r *eventReader) appendValue(dst, raw []byte, schema *connectSchema, to format.Type) ([]byte, error) {
	switch {
	case isNull(raw):
		return append(dst, "null"...), nil
	case raw[0] == '{' && (schema != nil && schema.Name == variableDecimal || isNumeric(to)):
		var number struct {
			Scale *int
			Value *string
		}
		if json.Unmarshal(raw, &number) == nil && number.Scale != nil && number.Value != nil {
			return appendDecimal(dst, *number.Value, *number.Scale)
		}
	case raw[0] == '{' && to.Kind() == format.KindRow:
		row, err := r.split(raw)
		if err != nil {
			return nil, err
		}
		return r.appendRow(dst, row, schema, to.Fields(), indexNames(namesOf(to.Fields())))
	case raw[0] == '[' && to.Kind() == format.KindArray:
		return r.appendArray(dst, raw, schema, to.Fields()[0].Type)
	case schema != nil:
		return appendDescribed(dst, raw, schema, to)
	default:
		return r.appendUndescribed(dst, raw, to)
	}
	return append(dst, raw...), nil
}

func (r *eventReader) appendArray(dst, raw []byte, schema *connectSchema, element format.Type) ([]byte, error) {
	if schema != nil {
		schema = schema.Items
	}
	var items []json.RawMessage
	err := json.Unmarshal(raw, &items)
	dst = append(dst, '[')
	for i := 0; err == nil && i < len(items); i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, err = r.appendValue(dst, items[i], schema, element)
	}
	return append(dst, ']'), err
}

func appendDescribed(dst, raw []byte, schema *connectSchema, to format.Type) ([]byte, error) {
	encoding, isTime := timeEncodings[schema.Name]
	switch {
	case schema.Name == connectDecimal && raw[0] == '"':
		scale, err := strconv.Atoi(schema.Parameters["scale"])
		if err != nil {
			return nil, errors.New("the schema gives this decimal no scale")
		}
		return appendDecimal(dst, string(raw[1:len(raw)-1]), scale)
	case !isTime || isNumeric(to):
	case encoding.unit > 0:
		return appendCount(dst, raw, encoding.unit, encoding.t.Kind() == format.KindTime)
	case strings.HasPrefix(schema.Name, "io.debezium.time.Iso") && bytes.HasSuffix(raw, []byte(`Z"`)):
		return append(append(dst, raw[:len(raw)-2]...), '"'), nil
	}
	return append(dst, raw...), nil
}

// appendUndescribed does without a schema what it can. A date always counts
// days; the units of other times are left to --epoch-unit.
func (r *eventReader) appendUndescribed(dst, raw []byte, to format.Type) ([]byte, error) {
	text, quoted := bytes.Trim(raw, `"`), raw[0] == '"'
	switch {
	case to.Kind() == format.KindDate && !quoted:
		return appendCount(dst, raw, day, false)
	case !quoted || !isNumeric(to) || r.set.DebeziumDecimals == "string":
	case r.set.DebeziumDecimals == "precise" && to.Kind() == format.KindDecimal:
		return appendDecimal(dst, string(text), to.Scale())
	default:
		if _, err := base64.StdEncoding.DecodeString(string(text)); err == nil && len(text) > 0 && string(text) != "Infinity" {
			return nil, ambiguity(fmt.Sprintf("without a schema, %s may be a decimal in base64: give --debezium-decimals string, "+
				"or --debezium-decimals precise if the column is a DECIMAL of the source's scale", valuetext.Excerpt(text)))
		}
	}
	return append(dst, raw...), nil
}

func appendCount(dst, raw []byte, unit time.Duration, clock bool) ([]byte, error) {
	count, err := strconv.ParseInt(string(raw), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%s is not a count of time since 1970", valuetext.Excerpt(raw))
	}
	if dst = append(dst, '"'); unit == day {
		dst = valuetext.AppendDate(dst, int32(min(max(count, -1e9), 1e9))) // past any DATE, yet within 32 bits
	} else {
		dst = bytes.TrimSuffix(appendEpoch(dst, count, unit, clock), []byte("Z"))
	}
	return append(dst, '"'), nil
}

// appendDecimal writes a big-endian two's complement number in base64 as text.
func appendDecimal(dst []byte, encoded string, scale int) ([]byte, error) {
	const maxBytes, maxScale = 512, 1000
	raw, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, `\/`, "/"))
	if err != nil || len(raw) == 0 || len(raw) > maxBytes || scale < -maxScale || scale > maxScale {
		return nil, fmt.Errorf("%s is not a decimal in base64: check the connector's decimal.handling.mode", valuetext.Excerpt([]byte(encoded)))
	}
	unscaled := new(big.Int).SetBytes(raw)
	if raw[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	// As a JSON number it is exact, and no decimal mark is in doubt.
	value, _ := new(big.Rat).SetString(unscaled.String() + "e" + strconv.Itoa(-scale))
	return append(dst, value.FloatString(max(scale, 0))...), nil
}
