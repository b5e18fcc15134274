package column

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrCorrupt says that stored bytes are not what their encoder writes.
var ErrCorrupt = errors.New("corrupt data")

// Reader takes numbers and byte strings off the front of encoded bytes. After
// a failure every read returns zero, so a decoder checks Err once, at its end.
type Reader struct {
	data   []byte
	failed bool
}

// NewReader returns a Reader of data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Reset points the reader at other bytes. An earlier failure is remembered.
func (r *Reader) Reset(data []byte) { r.data = data }

// Len returns the number of unread bytes.
func (r *Reader) Len() int { return len(r.data) }

// Fail marks the bytes as corrupt and discards the rest of them.
func (r *Reader) Fail() { r.data, r.failed = nil, true }

// Err returns ErrCorrupt if any read has failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrCorrupt
	}
	return nil
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if len(r.data) == 0 {
		r.failed = true
		return 0
	}
	b := r.data[0]
	r.data = r.data[1:]
	return b
}

// Uvarint reads what binary.AppendUvarint wrote.
func (r *Reader) Uvarint() uint64 {
	var n uint64
	for i, b := range r.data {
		n |= uint64(b&0x7f) << (7 * uint(i))
		if b < 0x80 {
			r.data = r.data[i+1:]
			return n
		}
	}
	r.Fail()
	return 0
}

// Varint reads what binary.AppendVarint wrote.
func (r *Reader) Varint() int64 { return unzigzag(r.Uvarint()) }

// Count reads the number of items that follow, each of which takes at least a byte.
func (r *Reader) Count() int {
	n := r.Uvarint()
	if n > uint64(len(r.data)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Take reads n bytes, which alias the input.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(len(r.data)) {
		r.Fail()
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

// Cell reads what AppendCell wrote. The bytes alias the input.
func (r *Reader) Cell() []byte { return r.Take(r.Uvarint()) }

// Uint64 reads eight little-endian bytes.
func (r *Reader) Uint64() uint64 {
	if b := r.Take(8); len(b) == 8 {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Float64 reads what AppendFloat64 wrote.
func (r *Reader) Float64() float64 { return math.Float64frombits(r.Uint64()) }

// AppendFloat64 appends the bits of f, little-endian.
func AppendFloat64(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

// AppendCell appends b after its length.
func AppendCell(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

func zigzag(n int64) uint64   { return uint64(n<<1) ^ uint64(n>>63) }
func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }
