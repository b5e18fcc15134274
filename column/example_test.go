package column_test

import (
	"encoding/binary"
	"fmt"

	"aggsvc/column"
)

// A nested value is built from the inside: first its parts, then EndNested.
func ExampleVector() {
	tags := column.NewVector(column.ArrayOf(column.Of(column.String)))
	words := tags.Children[0]
	words.AppendBytes([]byte("tea"))
	words.AppendBytes([]byte("cake"))
	tags.EndNested()
	tags.AppendNull()

	for row := range tags.Len() {
		fmt.Printf("row %d, NULL %t:", row, tags.Nulls[row])
		for element := tags.Offsets[row]; element < tags.Offsets[row+1]; element++ {
			fmt.Printf(" %s", words.Bytes(int(element)))
		}
		fmt.Println()
	}
	// Output:
	// row 0, NULL false: tea cake
	// row 1, NULL true:
}

// A decoder reads all its parts, and then checks for a failure once.
func ExampleReader() {
	state := column.AppendCell(binary.AppendVarint(nil, -3), []byte("tea"))
	for _, data := range [][]byte{state, state[:3]} {
		r := column.NewReader(data)
		count, name := r.Varint(), r.Cell()
		fmt.Printf("%d %q %v\n", count, name, r.Err())
	}
	// Output:
	// -3 "tea" <nil>
	// -3 "" corrupt data
}
