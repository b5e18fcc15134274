package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"aggsvc/internal/room"
)

// The codecs, as the attributes number them.
const (
	codecNone = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

var (
	errTooLarge = fmt.Errorf("it decompresses to more than the limit of %d MiB", MaxBytes>>20)
	errCutShort = errors.New("it is cut short")
)

// decompress appends what src holds to dst. It leaves dst's bytes as they are, even when it outgrows them.
func decompress(dst, src []byte, codec uint16) (out []byte, err error) {
	limit := len(dst) + MaxBytes
	switch codec {
	case codecGzip:
		out, err = appendGzip(dst, src, limit)
	case codecSnappy:
		out, err = appendSnappy(dst, src, limit)
	case codecLZ4:
		out, err = appendLZ4(dst, src, limit)
	case codecZstd:
		out, err = appendZstd(dst, src)
	default:
		err = fmt.Errorf("its compression codec, number %d, is unknown", codec)
	}
	if len(out) > limit {
		return nil, errTooLarge
	}
	return out, err
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func appendGzip(dst, src []byte, limit int) ([]byte, error) {
	reader := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	err := reader.Reset(bytes.NewReader(src))
	for err == nil && len(dst) <= limit {
		var n int
		dst = room.Enlarge(dst, 1)
		n, err = reader.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
	}
	if errors.Is(err, io.EOF) {
		return dst, nil
	}
	return dst, err
}

var zstdDecoders = sync.Pool{New: func() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBytes), zstd.IgnoreChecksum(true))
	return decoder
}}

func appendZstd(dst, src []byte) ([]byte, error) {
	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	out, err := decoder.DecodeAll(src, dst)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return nil, errTooLarge
	}
	return out, err
}

// appendSnappy reads one bare block, as librdkafka writes, or the Java client's series of them.
func appendSnappy(dst, src []byte, limit int) (_ []byte, err error) {
	const javaMagic, javaHeaderBytes = "\x82SNAPPY\x00", 16
	if len(src) < javaHeaderBytes || string(src[:len(javaMagic)]) != javaMagic {
		return appendSnappyBlock(dst, src, limit)
	}
	for src = src[javaHeaderBytes:]; len(src) > 0 && err == nil; {
		if len(src) < 4 || int64(be.Uint32(src)) > int64(len(src)-4) {
			return nil, errCutShort
		}
		end := 4 + int(be.Uint32(src))
		dst, err = appendSnappyBlock(dst, src[4:end], limit)
		src = src[end:]
	}
	return dst, err
}

func appendSnappyBlock(dst, block []byte, limit int) ([]byte, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return nil, err
	}
	if size > limit-len(dst) {
		return nil, errTooLarge
	}
	dst = room.Enlarge(dst, size)
	_, err = s2.Decode(dst[len(dst):len(dst)+size], block)
	return dst[:len(dst)+size], err
}

// The parts of an LZ4 frame.
const (
	lz4Magic           = "\x04\x22\x4d\x18"
	lz4Independent     = 0x20
	lz4BlockChecksum   = 0x10
	lz4ContentSize     = 0x08
	lz4ContentChecksum = 0x04
	lz4Stored          = 1 << 31
	lz4Window          = 64 << 10
)

// appendLZ4 walks the frames itself. The library's stream reader would copy each block
// and verify a second checksum over bytes that the batch's own already covers.
func appendLZ4(dst, src []byte, limit int) (_ []byte, err error) {
	for len(src) > 0 && err == nil {
		dst, src, err = appendLZ4Frame(dst, src, limit)
	}
	return dst, err
}

func appendLZ4Frame(dst, src []byte, limit int) (out, rest []byte, err error) {
	if len(src) < 7 || string(src[:4]) != lz4Magic {
		return nil, nil, errors.New("it is not an LZ4 frame")
	}
	flags, maxBlock, start := src[4], 1<<(8+2*(src[5]>>4&7)), len(dst)
	optional := func(flag byte, size int) int { return size * int(min(flags&flag, 1)) }
	for at := 7 + optional(lz4ContentSize, 8); at+4 <= len(src); {
		word := le.Uint32(src[at:])
		size := int(word &^ lz4Stored)
		at += 4
		switch {
		case word == 0:
			return dst, src[min(len(src), at+optional(lz4ContentChecksum, 4)):], nil
		case size > len(src)-at:
			return nil, nil, errCutShort
		case word&lz4Stored != 0:
			dst = append(room.Enlarge(dst, size), src[at:at+size]...)
		case flags&lz4Independent != 0:
			dst, err = appendLZ4Block(dst, src[at:at+size], nil, maxBlock)
		default:
			dst, err = appendLZ4Block(dst, src[at:at+size], dst[max(start, len(dst)-lz4Window):], maxBlock)
		}
		if err != nil {
			return nil, nil, err
		}
		if len(dst) > limit {
			return nil, nil, errTooLarge
		}
		at += size + optional(lz4BlockChecksum, 4)
	}
	return nil, nil, errCutShort
}

// appendLZ4Block guesses the room, since a block does not state its size and maxBlock is often far too much.
func appendLZ4Block(dst, block, window []byte, maxBlock int) ([]byte, error) {
	for size := min(maxBlock, 8*len(block)+1); ; size = min(maxBlock, 4*size) {
		dst = room.Enlarge(dst, size)
		n, err := lz4.UncompressBlockWithDict(block, dst[len(dst):cap(dst)], window)
		if err == nil {
			return dst[:len(dst)+n], nil
		}
		if size == maxBlock {
			return nil, err
		}
	}
}
