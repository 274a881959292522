package format

import "github.com/apache/arrow/go/v17/arrow"

// Arrow returns the Arrow type in which lake hands out values of t, or nil for
// the zero Type. A timestamp is in milliseconds up to precision 3, microseconds
// up to 6 and nanoseconds beyond, and an instant has the zone "UTC". A TIME is
// in milliseconds, and a MULTISET is a map from element to count.
func (t Type) Arrow() arrow.DataType {
	switch t.kind {
	case KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.size), Scale: int32(t.scale)}
	case KindTimestamp:
		return &arrow.TimestampType{Unit: t.arrowUnit()}
	case KindTimestampLTZ:
		return &arrow.TimestampType{Unit: t.arrowUnit(), TimeZone: "UTC"}
	case KindArray:
		element := t.members[0].Type
		return arrow.ListOfField(arrow.Field{Name: "item", Type: element.Arrow(), Nullable: element.Nullable()})
	case KindMap, KindMultiset:
		entries := arrow.MapOf(t.members[0].Type.Arrow(), t.members[1].Type.Arrow())
		entries.SetItemNullable(t.members[1].Type.Nullable())
		return entries
	case KindRow:
		return arrow.StructOf(arrowFields(t.members)...)
	default:
		return plainArrowTypes[t.kind]
	}
}

// Arrow returns the Arrow schema of the table's rows.
func (s *Schema) Arrow() *arrow.Schema { return arrow.NewSchema(arrowFields(s.Fields), nil) }

var plainArrowTypes = map[Kind]arrow.DataType{
	KindBoolean:   arrow.FixedWidthTypes.Boolean,
	KindTinyInt:   arrow.PrimitiveTypes.Int8,
	KindSmallInt:  arrow.PrimitiveTypes.Int16,
	KindInt:       arrow.PrimitiveTypes.Int32,
	KindBigInt:    arrow.PrimitiveTypes.Int64,
	KindFloat:     arrow.PrimitiveTypes.Float32,
	KindDouble:    arrow.PrimitiveTypes.Float64,
	KindChar:      arrow.BinaryTypes.String,
	KindVarChar:   arrow.BinaryTypes.String,
	KindBinary:    arrow.BinaryTypes.Binary,
	KindVarBinary: arrow.BinaryTypes.Binary,
	KindDate:      arrow.FixedWidthTypes.Date32,
	KindTime:      arrow.FixedWidthTypes.Time32ms,
}

func (t Type) arrowUnit() arrow.TimeUnit {
	switch {
	case t.size <= 3:
		return arrow.Millisecond
	case t.size <= 6:
		return arrow.Microsecond
	default:
		return arrow.Nanosecond
	}
}

func arrowFields(fields []Field) []arrow.Field {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow(), Nullable: f.Type.Nullable()}
	}
	return out
}
