package topology

import (
	"fmt"
	"testing"

	"aggsvc/column"
)

// So many headers fit in one record, and would take minutes if each were compared with every other.
func TestTheLastOfARepeatedHeaderWins(t *testing.T) {
	const distinct = 100_000
	headers := []Header{{"0", []byte("first")}, {"1", []byte("first")}}
	for i := range distinct {
		headers = append(headers, Header{Key: fmt.Sprint(i)})
	}
	headers = append(headers, Header{"0", []byte("last")})

	v := column.NewVector(column.MapOf(column.Of(column.String), column.Of(column.Bytes)))
	new(recordDecoder).appendHeaderMap(v, AppendHeaders(nil, headers...))
	keys, values := v.Children[0], v.Children[1]
	if keys.Len() != distinct || string(keys.Bytes(0)) != "0" || string(values.Bytes(0)) != "last" || !values.Nulls[1] {
		t.Errorf("%d keys; the first is %q with %q", keys.Len(), keys.Bytes(0), values.Bytes(0))
	}
}
