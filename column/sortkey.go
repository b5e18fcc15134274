package column

import "encoding/binary"

// Order says how one column sorts.
type Order struct {
	Descending bool
	NullsFirst bool
}

const signBit = 1 << 63

// AppendSortKey appends bytes that compare as row i does under the order.
// No key is a prefix of another, so the keys of several columns can be joined.
func (v *Vector) AppendSortKey(dst []byte, i int, order Order) []byte {
	if v.Nulls[i] {
		if order.NullsFirst {
			return append(dst, 1)
		}
		return append(dst, 3)
	}
	dst = append(dst, 2)
	start := len(dst)
	dst = v.appendAscending(dst, i)
	if order.Descending {
		for at := start; at < len(dst); at++ {
			dst[at] = ^dst[at]
		}
	}
	return dst
}

func (v *Vector) appendAscending(dst []byte, i int) []byte {
	switch v.Type.Kind {
	case Float, Double:
		raw := FloatBits(v.Floats[i])
		return binary.BigEndian.AppendUint64(dst, raw^(uint64(int64(raw)>>63)|signBit))
	case Decimal:
		dst = binary.BigEndian.AppendUint64(dst, uint64(v.Decimals[i].Hi)^signBit)
		return binary.BigEndian.AppendUint64(dst, v.Decimals[i].Lo)
	case String, Bytes:
		for _, b := range v.Bytes(i) {
			if dst = append(dst, b); b == 0 {
				dst = append(dst, 0xff)
			}
		}
		return append(dst, 0, 0)
	case Row:
		return appendChildKeys(dst, v.Children, i)
	case Array, Map:
		for element := v.Offsets[i]; element < v.Offsets[i+1]; element++ {
			dst = appendChildKeys(dst, v.Children, int(element))
		}
		return append(dst, 0)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[i])^signBit)
}

func appendChildKeys(dst []byte, children []*Vector, i int) []byte {
	for _, child := range children {
		dst = child.AppendSortKey(dst, i, Order{NullsFirst: true})
	}
	return dst
}
