package avrofmt

import (
	"errors"
	"fmt"
	"math/bits"

	"aggsvc/serde/internal/cell"
)

// A reading function takes the position of a value and returns the position
// after it, or failed. The cause is errCutShort unless it has set another.
const failed = cell.Failed

var errCutShort = errors.New("invalid Avro: a value runs past the end of the record, or a number is too long; " +
	"check that the record was written with this schema")

var widths = [unionType]uint64{booleanType: 1, floatType: 4, doubleType: 8}

// width is the size of a type whose values all have the same.
func (s *Schema) width() uint64 { return widths[s.base] + uint64(s.size) }

func (d *Decoder) invalid(i int, cause string) int {
	d.err = fmt.Errorf("invalid Avro at byte %d: %s; check that the record was written with this schema", i+1, cause)
	return failed
}

func unzigzag(z uint64) int64 { return int64(z>>1) ^ -int64(z&1) }

// natural undoes the zigzag of a number that must not be negative. One that is comes out huge.
func natural(z uint64) uint64 { return bits.RotateLeft64(z, -1) }

// take passes size bytes, or passes a failure on. It sets no error, which keeps it small enough to inline.
func take(data []byte, i int, size uint64) int {
	if i == failed || size > uint64(len(data)-i) {
		return failed
	}
	return i + int(size)
}

func (d *Decoder) noSuchChoice(i int) int {
	if i == failed {
		return failed
	}
	return d.invalid(i-1, "a union or enum has no such choice")
}

// sized reads a length and that many bytes.
func sized(data []byte, i int) (value []byte, end int) {
	z, start := cell.Varint(data, i)
	if end = take(data, start, natural(z)); end == failed {
		return nil, failed
	}
	return data[start:end], end
}

// block reads the head of a block of items. The count is 0 after the last block and
// on failure, which it passes on. A size in bytes is ignored, so that reading and skipping agree.
func (d *Decoder) block(s *Schema, i int) (count int64, end int) {
	z, end := cell.Varint(d.data, i)
	if count = unzigzag(z); count < 0 {
		_, end = cell.Varint(d.data, end)
		count = -count
	}
	switch weightless := s.base == arrayType && s.items.empty; {
	case end == failed:
		return 0, failed
	case count < 0 || count > int64(len(d.data)-end) && !weightless:
		return 0, d.invalid(i, "a block declares more items than the record has bytes")
	}
	return count, end
}

// Measure returns the size of the value that data starts with.
func (s *Schema) Measure(data []byte) (int, error) {
	d := Decoder{data: data, err: errCutShort}
	end := d.skip(s, 0, 0)
	if end == failed {
		return 0, d.err
	}
	return end, nil
}

// skip passes a value that has depth containers around it.
func (d *Decoder) skip(s *Schema, i, depth int) (end int) {
	data := d.data
	if s.base == unionType {
		var z uint64
		if z, i = cell.Varint(data, i); i == failed || natural(z) >= uint64(len(s.branches)) {
			return d.noSuchChoice(i)
		}
		s = s.branches[natural(z)]
	}
	switch s.base {
	case intType, longType, enumType:
		_, end = cell.Varint(data, i)
		return end
	case stringType, bytesType:
		z, start := cell.Varint(data, i)
		return take(data, start, natural(z))
	case nullType, booleanType, floatType, doubleType, fixedType:
		return take(data, i, s.width())
	}
	switch {
	case s.empty:
		return i
	case depth >= cell.MaxDepth:
		return d.stored(i, cell.ErrTooDeep)
	case s.base != recordType:
		return d.skipItems(s, i, depth+1)
	}
	for at := 0; at < len(s.fields) && i != failed; at++ {
		i = d.skip(s.fields[at].schema, i, depth+1)
	}
	return i
}

func (d *Decoder) skipItems(s *Schema, i, depth int) int {
	count, i := d.block(s, i)
	for ; count > 0; count, i = d.block(s, i) {
		for ; count > 0 && i != failed && (s.base == mapType || !s.items.empty); count-- {
			if s.base == mapType {
				if _, i = sized(d.data, i); i == failed {
					return failed
				}
			}
			i = d.skip(s.items, i, depth)
		}
	}
	return i
}
