package expr

import (
	"fmt"
	"strconv"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// appendText appends a value as CAST to STRING gives it.
func appendText(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	if v.Nulls[row] {
		return append(dst, "NULL"...)
	}
	switch v.Type.Kind {
	case column.Boolean:
		return append(dst, [...]string{"FALSE", "TRUE"}[v.Ints[row]]...)
	case column.Float:
		return scalar.AppendFloat(dst, v.Floats[row], 32)
	case column.Double:
		return scalar.AppendFloat(dst, v.Floats[row], 64)
	case column.Decimal:
		return scalar.AppendDecimal(dst, v.Decimals[row], v.Type.Scale)
	case column.String:
		return append(dst, v.Bytes(row)...)
	case column.Bytes:
		return appendValidUTF8(dst, v.Bytes(row))
	case column.Date:
		return scalar.AppendDate(dst, v.Ints[row])
	case column.Time:
		return scalar.AppendTime(dst, v.Ints[row], 0)
	case column.Timestamp, column.TimestampLTZ:
		seconds, nanos := localTime(v, row, zone)
		return scalar.AppendDateTime(dst, seconds, nanos, v.Type.Precision)
	case column.IntervalDay:
		ms := max(v.Ints[row], -v.Ints[row])
		dst = fmt.Appendf(dst, "%c%d ", "+-"[bit(v.Ints[row] < 0)], ms/scalar.MillisPerDay)
		return scalar.AppendTime(dst, ms%scalar.MillisPerDay, 3)
	case column.IntervalMonth:
		months := max(v.Ints[row], -v.Ints[row])
		return fmt.Appendf(dst, "%c%d-%02d", "+-"[bit(v.Ints[row] < 0)], months/12, months%12)
	case column.Row, column.Array, column.Map:
		return appendNestedText(dst, v, row, zone)
	}
	return strconv.AppendInt(dst, v.Ints[row], 10)
}

func appendNestedText(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	brackets, between := "()", ", "
	switch v.Type.Kind {
	case column.Array:
		brackets = "[]"
	case column.Map:
		brackets, between = "{}", "="
	}
	dst = append(dst, brackets[0])
	first, end := elements(v, row)
	for element := first; element < end; element++ {
		if element > first {
			dst = append(dst, ", "...)
		}
		for i, child := range v.Children {
			if i > 0 {
				dst = append(dst, between...)
			}
			dst = appendText(dst, child, element, zone)
		}
	}
	return append(dst, brackets[1])
}
