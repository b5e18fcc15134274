package aggregate

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"aggsvc/column"
)

// A wide integer is a run of two's-complement words, lowest first. It is encoded
// without the high words that only repeat its sign:
//
//	byte n | n words, 8 bytes each, little-endian | varint of the next word
func appendWide(dst []byte, words []uint64) []byte {
	top := len(words) - 1
	for top > 0 && words[top] == signOf(words[top-1]) {
		top--
	}
	dst = append(dst, byte(top))
	for _, word := range words[:top] {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return binary.AppendVarint(dst, int64(words[top]))
}

func readWide(r *column.Reader, words []uint64) {
	top := int(r.Byte())
	if top >= len(words) {
		r.Fail()
		return
	}
	for i := range top {
		words[i] = r.Uint64()
	}
	words[top] = uint64(r.Varint())
	for i := top + 1; i < len(words); i++ {
		words[i] = signOf(words[top])
	}
}

// signOf returns the word that extends the sign of a word.
func signOf(word uint64) uint64 { return uint64(int64(word) >> 63) }

// addWide adds term, shifted up by so many words, to total. Term is unsigned, or as long as total.
func addWide(total []uint64, shift int, term ...uint64) {
	var carry uint64
	for i := range total[shift:] {
		var word uint64
		if i < len(term) {
			word = term[i]
		}
		total[shift+i], carry = bits.Add64(total[shift+i], word, carry)
	}
}

func negateWide(words []uint64) {
	var borrow uint64
	for i, word := range words {
		words[i], borrow = bits.Sub64(0, word, borrow)
	}
}

func bigOfWide(words []uint64) *big.Int {
	n := big.NewInt(int64(words[len(words)-1]))
	var word big.Int
	for i := len(words) - 2; i >= 0; i-- {
		n.Add(n.Lsh(n, 64), word.SetUint64(words[i]))
	}
	return n
}

func mergeWide(sum, scratch []uint64, state *column.Reader, sign int64) {
	readWide(state, scratch)
	if sign < 0 {
		negateWide(scratch)
	}
	addWide(sum, 0, scratch...)
}
