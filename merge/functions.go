package merge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lake/lake/format"
	"github.com/lake/lake/internal/column"
)

// function is an aggregate function.
type function struct {
	start    func(r *rule, v *column.Vector) accumulator
	retracts bool
	// negates says that retracting from null gives a value rather than null.
	negates bool

	fits         func(format.Type) bool // nil if every type does
	needs        string                 // the types that fit, in words
	checkOptions func(r *rule) error    // may be nil
	// checkValue, if set, says why merging a value that is not null can fail, or "".
	checkValue func(r *rule, v *column.Vector, row int, retracts bool) string
}

const (
	lastValue        = "last_value"
	lastNonNullValue = "last_non_null_value"
)

var functions = map[string]function{
	lastValue:              {start: startLast(false), retracts: true},
	lastNonNullValue:       {start: startLast(true), retracts: true},
	"first_value":          {start: startFirst(false)},
	"first_non_null_value": {start: startFirst(true)},
	"first_not_null_value": {start: startFirst(true)},

	"min":      {start: startExtreme(-1), fits: format.Type.Atomic, needs: "an atomic type"},
	"max":      {start: startExtreme(+1), fits: format.Type.Atomic, needs: "an atomic type"},
	"bool_and": {start: startExtreme(-1), fits: is(format.KindBoolean), needs: "BOOLEAN"},
	"bool_or":  {start: startExtreme(+1), fits: is(format.KindBoolean), needs: "BOOLEAN"},

	"sum":     {start: startSum, retracts: true, negates: true, fits: isNumber, needs: "a number"},
	"product": {start: startProduct, retracts: true, fits: isNumber, needs: "a number", checkValue: checkDivisor},

	"listagg": {start: startListagg, fits: isString, needs: "STRING", checkValue: checkBlank},
	"rbm32":   {start: startUnion, fits: is(format.KindVarBinary), needs: "VARBINARY or BYTES", checkValue: checkBitmap},

	"collect":       {start: startCollect, retracts: true, fits: is(format.KindArray), needs: "an ARRAY"},
	"merge_map":     {start: startMergeMap, retracts: true, fits: is(format.KindMap), needs: "a MAP"},
	"nested_update": {start: startNestedUpdate, retracts: true, fits: isRowArray, needs: "an ARRAY of ROW", checkOptions: checkNested},
}

func functionNames() string { return strings.Join(slices.Sorted(maps.Keys(functions)), ", ") }

func is(kind format.Kind) func(format.Type) bool {
	return func(t format.Type) bool { return t.Kind() == kind }
}

func isNumber(t format.Type) bool {
	return t.Kind() >= format.KindTinyInt && t.Kind() <= format.KindDecimal
}

func isString(t format.Type) bool { return t.OrNull().Equal(format.String()) }

func isRowArray(t format.Type) bool {
	return t.Kind() == format.KindArray && t.Fields()[0].Type.Kind() == format.KindRow
}

var errNoRetraction = errors.New("the function cannot retract")

// addOnly is embedded by the accumulators of functions that cannot retract.
type addOnly struct{}

func (addOnly) retract(int32) error { return errNoRetraction }

func (r *rule) cannotRetract() string {
	return fmt.Sprintf("%s cannot take -U or -D rows; set fields.%s.ignore-retract to pass over them", r.Aggregate, r.Name)
}
