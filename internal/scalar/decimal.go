package scalar

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"aggsvc/column"
)

const (
	maxDigits  = column.MaxDecimalPrecision
	wordDigits = 19 // the greatest power of ten in a uint64
)

var powersOfTen = func() (powers [maxDigits + 1]column.Int128) {
	powers[0].Lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i], _ = multiplyWord(powers[i-1], 10)
	}
	return powers
}()

// PowerOfTen returns 10^n for n from 0 to 38.
func PowerOfTen(n int) column.Int128 { return powersOfTen[n] }

// Abs returns d without its sign.
func Abs(d column.Int128) column.Int128 { return negatedIf(d.Hi < 0, d) }

func negatedIf(negative bool, d column.Int128) column.Int128 {
	if negative {
		return d.Neg()
	}
	return d
}

// Fits reports whether the unscaled value has at most precision digits.
func Fits(d column.Int128, precision int) bool {
	// With its sign bit spread over it, a negative d becomes its magnitude less 1.
	sign, limit := uint64(d.Hi>>63), &powersOfTen[precision]
	_, borrow := bits.Sub64(d.Lo^sign, limit.Lo+sign, 0)
	_, borrow = bits.Sub64(uint64(d.Hi)^sign, uint64(limit.Hi), borrow)
	return borrow == 1
}

// multiplyWord multiplies a magnitude and reports whether the product is below 2^127.
func multiplyWord(size column.Int128, by uint64) (column.Int128, bool) {
	carry, lo := bits.Mul64(size.Lo, by)
	over, hi := bits.Mul64(uint64(size.Hi), by)
	hi, spill := bits.Add64(hi, carry, 0)
	return column.Int128{Lo: lo, Hi: int64(hi)}, over == 0 && spill == 0 && int64(hi) >= 0
}

// divideWord divides a magnitude.
func divideWord(size column.Int128, by uint64) (quotient column.Int128, rest uint64) {
	hi, rest := bits.Div64(0, uint64(size.Hi), by)
	lo, rest := bits.Div64(rest, size.Lo, by)
	return column.Int128{Lo: lo, Hi: int64(hi)}, rest
}

func divideWordHalfUp(size column.Int128, by uint64) column.Int128 {
	quotient, rest := divideWord(size, by)
	if rest >= by-rest {
		return quotient.Add(column.Int128{Lo: 1})
	}
	return quotient
}

// Truncate drops the last digits of the unscaled value, towards zero, and
// reports whether they were all zero.
func Truncate(d column.Int128, digits int) (kept column.Int128, exact bool) {
	size, exact := Abs(d), true
	for ; digits > 0 && size != (column.Int128{}); digits -= wordDigits {
		var rest uint64
		size, rest = divideWord(size, powersOfTen[min(digits, wordDigits)].Lo)
		exact = exact && rest == 0
	}
	return negatedIf(d.Hi < 0, size), exact
}

// Rescale gives d, of scale from, the scale to, rounding half away from zero.
// It reports whether the result has at most 38 digits.
func Rescale(d column.Int128, from, to int) (column.Int128, bool) {
	if from == to {
		return d, Fits(d, maxDigits)
	}
	size, ok := Abs(d), true
	if to < from {
		size, _ = Truncate(size, from-to-1)
		size = divideWordHalfUp(size, 10)
	}
	for digits := to - from; digits > 0 && ok && size != (column.Int128{}); digits -= wordDigits {
		size, ok = multiplyWord(size, powersOfTen[min(digits, wordDigits)].Lo)
	}
	return negatedIf(d.Hi < 0, size), ok && Fits(size, maxDigits)
}

// Add returns a + b at the given scale, and whether that has at most 38 digits.
func Add(a column.Int128, aScale int, b column.Int128, bScale, scale int) (column.Int128, bool) {
	common := max(aScale, bScale)
	x, xOK := Rescale(a, aScale, common)
	y, yOK := Rescale(b, bScale, common)
	// Two 38-digit values that wrap 128 bits land outside 38 digits.
	if sum := x.Add(y); xOK && yOK && Fits(sum, maxDigits) {
		return Rescale(sum, common, scale)
	}
	sum := shifted(a, common-aScale)
	return DivideBig(sum.Add(sum, shifted(b, common-bScale)), big.NewInt(1), scale-common)
}

// Multiply returns a * b at the given scale, and whether that has at most 38 digits.
func Multiply(a column.Int128, aScale int, b column.Int128, bScale, scale int) (column.Int128, bool) {
	if y := Abs(b); y.Hi == 0 {
		if product, ok := multiplyWord(Abs(a), y.Lo); ok {
			return Rescale(negatedIf(a.Hi^b.Hi < 0, product), aScale+bScale, scale)
		}
	}
	product := shifted(a, 0)
	return DivideBig(product.Mul(product, shifted(b, 0)), big.NewInt(1), scale-aScale-bScale)
}

// Divide returns a / b at the given scale, and whether b is not zero and the result has at most 38 digits.
func Divide(a column.Int128, aScale int, b column.Int128, bScale, scale int) (column.Int128, bool) {
	shift := scale - aScale + bScale
	if y := Abs(b); y.Hi == 0 && y.Lo != 0 && shift >= 0 {
		if x, ok := Rescale(Abs(a), 0, shift); ok {
			return negatedIf(a.Hi^b.Hi < 0, divideWordHalfUp(x, y.Lo)), true
		}
	}
	return DivideBig(shifted(a, 0), shifted(b, 0), shift)
}

// Remainder returns what is left of a, with its sign, after taking away whole
// multiples of b. The scale is the greater of the two. It fails when b is zero.
func Remainder(a column.Int128, aScale int, b column.Int128, bScale int) (column.Int128, bool) {
	if b == (column.Int128{}) {
		return b, false
	}
	common := max(aScale, bScale)
	x, xOK := Rescale(Abs(a), aScale, common)
	y, yOK := Rescale(Abs(b), bScale, common)
	if xOK && yOK && y.Hi == 0 {
		_, rest := divideWord(x, y.Lo)
		return negatedIf(a.Hi < 0, column.Int128{Lo: rest}), true
	}
	rest := shifted(a, common-aScale)
	return fromBig(rest.Rem(rest, shifted(b, common-bScale)))
}

// Compare orders two values of any scales.
func Compare(a column.Int128, aScale int, b column.Int128, bScale int) int {
	if aScale == bScale {
		return a.Compare(b)
	}
	if aScale > bScale {
		return -Compare(b, bScale, a, aScale)
	}
	if x, ok := Rescale(a, aScale, bScale); ok {
		return x.Compare(b)
	}
	return a.Compare(column.Int128{})
}

// DivideBig returns a * 10^shift / b, rounded half away from zero, and whether b
// is not zero and the result has at most 38 digits. It changes neither argument.
func DivideBig(a, b *big.Int, shift int) (column.Int128, bool) {
	if b.Sign() == 0 {
		return column.Int128{}, false
	}
	var x, y, rest big.Int
	x.Mul(x.Abs(a), bigPowerOfTen(max(shift, 0)))
	y.Mul(y.Abs(b), bigPowerOfTen(max(-shift, 0)))
	x.QuoRem(&x, &y, &rest)
	if rest.Lsh(&rest, 1).Cmp(&y) >= 0 {
		x.Add(&x, big.NewInt(1))
	}
	size, ok := fromBig(&x)
	return negatedIf(a.Sign() != b.Sign(), size), ok
}

// fromBig narrows n and reports whether it has at most 38 digits. Int128.Big is its inverse.
func fromBig(n *big.Int) (column.Int128, bool) {
	if n.BitLen() > 127 {
		return column.Int128{}, false
	}
	var raw [16]byte
	n.FillBytes(raw[:])
	size := column.Int128{Hi: int64(binary.BigEndian.Uint64(raw[:8])), Lo: binary.BigEndian.Uint64(raw[8:])}
	return negatedIf(n.Sign() < 0, size), Fits(size, maxDigits)
}

func shifted(d column.Int128, digits int) *big.Int {
	n := d.Big(new(big.Int))
	return n.Mul(n, bigPowerOfTen(digits))
}

func bigPowerOfTen(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}
