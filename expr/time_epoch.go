package expr

import (
	"errors"
	"math"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

var errEpochPrecision = errors.New("the precision of TO_TIMESTAMP_LTZ must be the constant 0 (seconds), 3 (milliseconds), 6 or 9")

func bindFromEpoch(b Binder, args []*Expr) (Binding, error) {
	if !passesAs(args[0].typ, doubleType) {
		return Binding{}, ErrArguments
	}
	if len(args) == 1 {
		return rewriteTo(b.Call("TO_TIMESTAMP_LTZ", args[0], Int(3)))
	}
	precision, ok := args[1].constantInt()
	if !ok || !args[1].typ.Kind.IsInteger() || precision < 0 || precision > 9 || precision%3 != 0 {
		return Binding{}, errEpochPrecision
	}
	t := column.TimestampLTZOf(max(int(precision), 3))
	ticksPerUnit, least, most := 1+999*bit(precision == 0), int64(math.MinInt64), int64(math.MaxInt64)
	if precision < 9 {
		least, most = scalar.MinSeconds*1e3*t.TicksPerMilli(), (scalar.MaxSeconds+1)*1e3*t.TicksPerMilli()-1
	}
	if !args[0].typ.Kind.InInts() {
		return Binding{Type: t, Kernel: stateless(PerRow(func(c *Call, row int) error {
			if ticks, ok := scaledWhole(c.Args[0], row, ticksPerUnit); ok && ticks >= least && ticks <= most {
				return c.putInt(ticks)
			}
			return c.putNull()
		}))}, nil
	}
	least, most = least/ticksPerUnit, most/ticksPerUnit
	return Binding{Type: t, reads: 1, Kernel: stateless(func(c *Call) {
		out, nulls := c.startInts()
		for row, n := range c.Args[0].Ints[:len(out)] {
			if out[row] = n * ticksPerUnit; n < least || n > most {
				out[row], nulls[row] = 0, true
			}
		}
	})}, nil
}

// scaledWhole multiplies a float or DECIMAL and truncates the product.
func scaledWhole(v *column.Vector, row int, by int64) (int64, bool) {
	if v.Type.Kind.IsFloat() {
		f := v.Floats[row] * float64(by)
		return int64(f), math.Abs(f) < math.MaxInt64
	}
	product, ok := scalar.Multiply(v.Decimals[row], 0, column.Int128Of(by), 0, 0)
	product, _ = scalar.Truncate(product, v.Type.Scale)
	n, fits := product.Int64()
	return n, ok && fits
}

func bindFromUnixTime(b Binder, args []*Expr) (Binding, error) {
	if len(args) == 1 {
		return rewriteTo(b.Call("FROM_UNIXTIME", args[0], Text(defaultPattern)))
	}
	zone := b.zone()
	return zoned(withPattern(Takes(doubleType, stringType), stringType, 1, compileTimePattern, func(c *Call, row int, pattern timePattern) error {
		seconds := c.Args[0].Floats[row]
		if seconds >= scalar.MinSeconds && seconds <= scalar.MaxSeconds {
			return c.putData(pattern.format(c.Out.Data, int64(seconds), 0, zone))
		}
		return errTimeRange
	}))(b, args)
}

func bindUnixTimestamp(b Binder, args []*Expr) (Binding, error) {
	switch {
	case len(args) == 0:
		return volatile(Takes().Returns(bigintType, func(c *Call, _ int) error { return c.putInt(scalar.FloorDiv(c.Now(), 1e3)) }))(b, args)
	case len(args) == 1:
		return rewriteTo(b.Call("UNIX_TIMESTAMP", args[0], Text(defaultPattern)))
	}
	return zoned(withPattern(twoTexts, bigintType, 1, compileParsePattern, func(c *Call, row int, pattern timePattern) error {
		parsed, _, ok := pattern.parse(c.text(0, row))
		if !ok {
			return c.putInt(math.MinInt64)
		}
		return c.putInt(parsed.instant(b.Zone))
	}))(b, args)
}
