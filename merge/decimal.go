package merge

import (
	"math/big"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/lake/lake/format"
)

// compactDigits is the greatest precision at which Paimon sums in 64 bits, where a
// running total may leave the column's range and come back.
const compactDigits = 18

func decimalOperator(t format.Type, product bool) operator[decimal128.Num] {
	limit := decimal128.GetScaleMultiplier(t.Precision())
	if product {
		d := decimalProduct{one: decimal128.GetScaleMultiplier(t.Scale()).BigInt(), limit: limit.BigInt()}
		return operator[decimal128.Num]{apply: d.multiply, undo: d.divide}
	}
	// A total of 38 digits that wraps round in 128 bits still has 39, so is caught.
	floor := limit.Negate()
	fits := func(n decimal128.Num) bool { return floor.Less(n) && n.Less(limit) }
	compact := t.Precision() <= compactDigits
	checked := func(n decimal128.Num) (decimal128.Num, bool) { return n, compact || fits(n) }
	return operator[decimal128.Num]{
		apply:  func(a, b decimal128.Num) (decimal128.Num, bool) { return checked(a.Add(b)) },
		undo:   func(a, b decimal128.Num) (decimal128.Num, bool) { return checked(a.Sub(b)) },
		negate: func(a decimal128.Num) (decimal128.Num, bool) { return a.Negate(), true },
		fits:   fits,
	}
}

// decimalProduct multiplies unscaled values, in which 1 is written as one.
type decimalProduct struct{ one, limit *big.Int }

func (d decimalProduct) multiply(a, b decimal128.Num) (decimal128.Num, bool) {
	n := a.BigInt()
	return d.round(n.Mul(n, b.BigInt()), d.one)
}

// divide fails, as Paimon does, if the quotient's digits never end.
func (d decimalProduct) divide(a, b decimal128.Num) (decimal128.Num, bool) {
	if b.Sign() == 0 {
		return b, false
	}
	n, divisor := a.BigInt(), b.BigInt()
	if _, exact := new(big.Rat).SetFrac(n, divisor).FloatPrec(); !exact {
		return b, false
	}
	return d.round(n.Mul(n, d.one), divisor)
}

// round returns n / divisor, with halves rounded away from zero.
func (d decimalProduct) round(n, divisor *big.Int) (decimal128.Num, bool) {
	quotient, rest := new(big.Int).QuoRem(n, divisor, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(n.Sign()*divisor.Sign())))
	}
	if quotient.CmpAbs(d.limit) >= 0 {
		return decimal128.Num{}, false
	}
	return decimal128.FromBigInt(quotient), true
}
