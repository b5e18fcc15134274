package inputfile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// An Avro container file is, with each number a zigzag varint:
//
//	"Obj" 1, a map of names to bytes that holds the schema and the codec, a marker of 16 bytes
//	for each block: a count of records, a size, that many compressed bytes, the marker again
//
// goavro's reader was rejected: it lacks zstandard, bounds neither a block nor
// nesting, and refuses schemas that a topic's reader takes.
const containerMagic = "Obj\x01"

// maxBlockBytes bounds a block, both compressed and not.
const maxBlockBytes = 256 << 20

var errLongBlock = errors.New("a block is larger than 256 MiB")

// container reads the blocks of an Avro container file.
type container struct {
	r          *bufio.Reader
	schema     string
	decompress func([]byte) ([]byte, error)
	marker     [16]byte
}

func openContainer(r *bufio.Reader) (*container, error) {
	c := &container{r: r}
	metadata, err := c.header()
	if err != nil {
		return nil, damaged(err)
	}
	codec := cmp.Or(metadata["avro.codec"], "null")
	if c.schema, c.decompress = metadata["avro.schema"], codecs[codec]; c.decompress == nil {
		return nil, fmt.Errorf("the Avro file has the codec %.40q; write it again with one of %s",
			codec, strings.Join(slices.Sorted(maps.Keys(codecs)), ", "))
	}
	return c, nil
}

func (c *container) header() (map[string]string, error) {
	if _, err := c.r.Discard(len(containerMagic)); err != nil {
		return nil, err
	}
	metadata := map[string]string{}
	for {
		count, err := binary.ReadVarint(c.r)
		if count < 0 { // a size in bytes follows
			count = -count
			_, err = binary.ReadVarint(c.r)
		}
		if err != nil {
			return nil, err
		}
		if count == 0 {
			_, err := io.ReadFull(c.r, c.marker[:])
			return metadata, err
		}
		for range count {
			name, nameErr := c.sized()
			value, err := c.sized()
			if err := cmp.Or(nameErr, err); err != nil {
				return nil, err
			}
			metadata[string(name)] = string(value)
		}
	}
}

// sized reads a size and that many bytes. It allocates for what the file has, and not for what it declares.
func (c *container) sized() ([]byte, error) {
	size, err := binary.ReadVarint(c.r)
	if err != nil {
		return nil, err
	}
	if uint64(size) > maxBlockBytes {
		return nil, errLongBlock
	}
	var data bytes.Buffer
	_, err = io.CopyN(&data, c.r, size)
	return data.Bytes(), err
}

// nextBlock returns a block's records and how many there are, or io.EOF.
func (c *container) nextBlock() (records []byte, count int64, err error) {
	if count, err = binary.ReadVarint(c.r); errors.Is(err, io.EOF) {
		return nil, 0, io.EOF
	}
	if err == nil {
		records, err = c.blockBody()
	}
	if err == nil && uint64(count) > uint64(len(records)) {
		err = errors.New("a block declares more records than it has bytes")
	}
	if err != nil {
		return nil, 0, damaged(err)
	}
	return records, count, nil
}

func (c *container) blockBody() ([]byte, error) {
	compressed, err := c.sized()
	if err != nil {
		return nil, err
	}
	var marker [16]byte
	if _, err := io.ReadFull(c.r, marker[:]); err != nil {
		return nil, err
	}
	if marker != c.marker {
		return nil, errors.New("a block does not end with the file's marker")
	}
	return c.decompress(compressed)
}

// damaged does not wrap its cause, which may be an io.EOF that is no proper end.
func damaged(cause error) error {
	return fmt.Errorf("the Avro file is damaged or cut short (%s); copy it again", cause.Error())
}

var codecs = map[string]func([]byte) ([]byte, error){
	"null":      func(block []byte) ([]byte, error) { return block, nil },
	"deflate":   func(block []byte) ([]byte, error) { return readBlock(flate.NewReader(bytes.NewReader(block))) },
	"bzip2":     func(block []byte) ([]byte, error) { return readBlock(bzip2.NewReader(bytes.NewReader(block))) },
	"snappy":    decodeSnappy,
	"zstandard": decodeZstandard,
}

func readBlock(r io.Reader) ([]byte, error) {
	block, err := io.ReadAll(io.LimitReader(r, maxBlockBytes+1))
	if len(block) > maxBlockBytes {
		return nil, errLongBlock
	}
	return block, err
}

// decodeSnappy takes a block that is followed by the CRC-32 of what it holds.
func decodeSnappy(block []byte) ([]byte, error) {
	end := max(len(block)-crc32.Size, 0)
	if size, _ := snappy.DecodedLen(block[:end]); size > maxBlockBytes {
		return nil, errLongBlock
	}
	records, err := snappy.Decode(nil, block[:end])
	if err == nil && crc32.ChecksumIEEE(records) != binary.BigEndian.Uint32(block[end:]) {
		err = errors.New("a block has the wrong checksum")
	}
	return records, err
}

func decodeZstandard(block []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlockBytes))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(block, nil)
}
