package aggregate

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch/mapping"

	"aggsvc/column"
)

// binning says under which element of a multiset a number is counted.
type binning interface {
	appendBin(dst []byte, f float64) []byte
	// value returns the number that stands for a bin, and whether the bytes are one.
	value(bin []byte) (float64, bool)
}

// exactBins gives each number a bin of its own:
//
//	float64
type exactBins struct{}

func (exactBins) appendBin(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, column.FloatBits(f))
}

func (exactBins) value(bin []byte) (float64, bool) {
	r := column.NewReader(bin)
	return r.Float64(), len(bin) == 8
}

// sketchBins are DDSketch's bins, whose values are within 1% of every number in them.
// Counting them in a multiset, not in that library's stores, lets rows be taken out
// again and needs no objects for a group. A bin is one of
//
//	byte 0 if positive, 1 if negative | varint index    (under 8 bytes)
//	nothing, for 0
//	float64, for what the sketch cannot index, such as infinity
type sketchBins struct{}

const percentileAccuracy = 0.01

// The only error is for an accuracy outside 0 to 1.
var logarithmic, _ = mapping.NewLogarithmicMapping(percentileAccuracy)

func (sketchBins) appendBin(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case size == 0:
		return dst
	case size > logarithmic.MinIndexableValue() && size < logarithmic.MaxIndexableValue():
		return binary.AppendVarint(append(dst, byte(math.Float64bits(f)>>63)), int64(logarithmic.Index(size)))
	}
	return exactBins{}.appendBin(dst, f)
}

func (sketchBins) value(bin []byte) (float64, bool) {
	switch len(bin) {
	case 0:
		return 0, true
	case 8:
		return exactBins{}.value(bin)
	}
	index, size := binary.Varint(bin[1:])
	return (1 - 2*float64(bin[0])) * logarithmic.Value(int(index)), bin[0] <= 1 && size > 0 && size == len(bin)-1
}

// percentiles interpolates between the values of a multiset of bins. Its arguments
// are the value and, perhaps, the fraction (which is not read) and a frequency.
type percentiles struct {
	multiset
	bins      binning
	fractions []float64
	steps     []step
}

// step is a value with its count and, once sorted, the count of all values up to it.
type step struct{ value, count float64 }

func (p *percentiles) Add(groups []int32, args []*column.Vector) {
	for i, group := range groups {
		frequency := int64(1)
		if len(args) == 3 {
			frequency = args[2].Ints[i] // 0 when NULL
		}
		if group >= 0 && !args[0].Nulls[i] && frequency > 0 {
			p.row = p.bins.appendBin(p.row[:0], args[0].Floats[i])
			p.add(group, p.row, frequency)
		}
	}
}

func (p *percentiles) Result(group int32, out *column.Vector) error {
	if err := p.listSteps(group); err != nil || len(p.steps) == 0 {
		return appendNull(out, err)
	}
	if out.Type.Kind != column.Array {
		return appendFloat(p.at(p.fractions[0]), out)
	}
	for _, fraction := range p.fractions {
		out.Children[0].AppendFloat(p.at(fraction))
	}
	out.EndNested()
	return nil
}

func (p *percentiles) listSteps(group int32) error {
	p.steps = p.steps[:0]
	for _, id := range p.presentIDs(group) {
		value, valid := p.bins.value(p.keys.Key(id))
		if !valid {
			return column.ErrCorrupt
		}
		p.steps = append(p.steps, step{value, float64(p.elements[id].count)})
	}
	slices.SortFunc(p.steps, func(a, b step) int {
		return cmp.Compare(orderedBits(int64(math.Float64bits(a.value))), orderedBits(int64(math.Float64bits(b.value))))
	})
	for i := 1; i < len(p.steps); i++ {
		p.steps[i].count += p.steps[i-1].count
	}
	return nil
}

func (p *percentiles) at(fraction float64) float64 {
	position := fraction * (p.steps[len(p.steps)-1].count - 1)
	below, above := math.Floor(position), math.Ceil(position)
	low, high := p.nth(below), p.nth(above)
	if low == high {
		return low
	}
	// The conversions forbid a fused multiply-add, which only some processors would do.
	return float64((above-position)*low) + float64((position-below)*high)
}

// nth returns the value that has n values before it.
func (p *percentiles) nth(n float64) float64 {
	at, _ := slices.BinarySearchFunc(p.steps, n+1, func(s step, count float64) int { return cmp.Compare(s.count, count) })
	return p.steps[min(at, len(p.steps)-1)].value
}

func (p *percentiles) Size() int { return p.multiset.Size() + bytesOf(p.steps) }
