package topology

import (
	"encoding/binary"
	"fmt"

	"aggsvc/column"
	"aggsvc/windows"
)

// checkVersion reads a format's version byte and refuses any but the known one.
func checkVersion(format string, r *column.Reader, known byte) error {
	switch version := r.Byte(); {
	case version > known:
		return fmt.Errorf("%s has format version %d, and this aggsvc reads up to %d; run the newer aggsvc that wrote it", format, version, known)
	case version == 0:
		return fmt.Errorf("%s: %w", format, column.ErrCorrupt)
	}
	return nil
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// maxSmall bounds the counts of inputs and partitions in stored bytes.
const maxSmall = 1 << 18

func readSmall(r *column.Reader) int {
	n := r.Uvarint()
	if n > maxSmall {
		r.Fail()
		return 0
	}
	return int(n)
}

func appendVarints(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

func appendNullable(dst, b []byte) []byte {
	if b == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

func readNullable(r *column.Reader) []byte {
	size := r.Varint()
	if size < 0 {
		return nil
	}
	return r.Take(uint64(size))
}

// maxStoredTime is far beyond any watermark or window, and leaves room to add to one.
const maxStoredTime = 1 << 60

// readWatermark reads a time, windows.Never or windows.Forever.
func readWatermark(r *column.Reader) int64 {
	t := r.Varint()
	if (t < -maxStoredTime || t > maxStoredTime) && t != windows.Never && t != windows.Forever {
		r.Fail()
		return 0
	}
	return t
}

// readTime reads a time, or windows.Never for none.
func readTime(r *column.Reader) int64 {
	t := readWatermark(r)
	if t == windows.Forever {
		r.Fail()
		return 0
	}
	return t
}
