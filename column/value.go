package column

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A value's bytes start with 0 when it is NULL. Otherwise:
//
//	Ints           1+n, then the n significant bytes of the zigzag value, little-endian
//	FLOAT, DOUBLE  1, then 8 bytes
//	DECIMAL        as Ints when it fits 64 bits; else 17, then low and high halves
//	STRING, BYTES  uvarint(1+length), then the bytes
//	ROW            1, then each field
//	ARRAY, MAP     uvarint(1+count), then each element, or each key and value
const wideDecimalTag = 17

// AppendValue appends row i in the form that ReadValue reads.
func (v *Vector) AppendValue(dst []byte, i int) []byte {
	if v.Nulls[i] {
		return append(dst, 0)
	}
	if v.Type.Kind.InInts() {
		return appendInt(dst, v.Ints[i])
	}
	switch v.Type.Kind {
	case String, Bytes:
		b := v.Bytes(i)
		return append(binary.AppendUvarint(dst, uint64(len(b))+1), b...)
	case Float, Double:
		return binary.LittleEndian.AppendUint64(append(dst, 1), FloatBits(v.Floats[i]))
	case Decimal:
		d := v.Decimals[i]
		if n, fits := d.Int64(); fits {
			return appendInt(dst, n)
		}
		dst = binary.LittleEndian.AppendUint64(append(dst, wideDecimalTag), d.Lo)
		return binary.LittleEndian.AppendUint64(dst, uint64(d.Hi))
	case Row:
		return AppendRow(append(dst, 1), v.Children, i)
	}
	first, end := int(v.Offsets[i]), int(v.Offsets[i+1])
	dst = binary.AppendUvarint(dst, uint64(end-first)+1)
	for element := first; element < end; element++ {
		dst = AppendRow(dst, v.Children, element)
	}
	return dst
}

// ReadValue adds one encoded value to the vector. On corrupt bytes it fails r and still adds a row.
func (v *Vector) ReadValue(r *Reader) {
	tag := r.Uvarint()
	if tag == 0 {
		v.AppendNull()
		return
	}
	switch v.Type.Kind {
	case String, Bytes:
		v.AppendBytes(r.Take(tag - 1))
	case Float, Double:
		v.AppendFloat(r.Float64())
	case Decimal:
		if tag == wideDecimalTag {
			v.AppendDecimal(Int128{Lo: r.Uint64(), Hi: int64(r.Uint64())})
		} else {
			v.AppendDecimal(Int128Of(readInt(r, tag)))
		}
	case Row:
		ReadRow(r, v.Children)
		v.EndNested()
	case Array, Map:
		for n := tag - 1; n > 0 && !r.failed; n-- {
			ReadRow(r, v.Children)
		}
		v.EndNested()
	default:
		v.AppendInt(readInt(r, tag))
	}
}

// AppendRow appends row i of each vector in turn.
func AppendRow(dst []byte, vectors []*Vector, i int) []byte {
	for _, v := range vectors {
		dst = v.AppendValue(dst, i)
	}
	return dst
}

// ReadRow adds a value to each vector in turn.
func ReadRow(r *Reader, vectors []*Vector) {
	for _, v := range vectors {
		v.ReadValue(r)
	}
}

// FloatBits is math.Float64bits with the same bits for every NaN, so that equal values make equal keys.
func FloatBits(f float64) uint64 {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return math.Float64bits(f)
}

func appendInt(dst []byte, n int64) []byte {
	z := zigzag(n)
	size := (bits.Len64(z) + 7) / 8
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(1+size)), z)
	return dst[:len(dst)-8+size]
}

func readInt(r *Reader, tag uint64) int64 {
	var z uint64
	for i, b := range r.Take(tag - 1) {
		z |= uint64(b) << (8 * uint(i))
	}
	return unzigzag(z)
}
