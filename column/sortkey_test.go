package column_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"aggsvc/column"
	"aggsvc/column/columntest"
)

func TestSortKeysOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, typ := range testTypes {
		v, values := randomVector(random, typ, 70)
		for _, order := range []column.Order{{}, {Descending: true}, {NullsFirst: true}, {Descending: true, NullsFirst: true}} {
			for i, a := range values {
				for j, b := range values {
					want, hasNull := columntest.Compare(a, b), a == nil || b == nil
					if hasNull && !order.NullsFirst || !hasNull && order.Descending {
						want = -want
					}
					x, y := v.AppendSortKey(nil, i, order), v.AppendSortKey(nil, j, order)
					if got := bytes.Compare(x, y); got != want || want != 0 && bytes.HasPrefix(x, y) {
						t.Fatalf("%v %+v: %v (%x) against %v (%x) gives %d, want %d and no prefix", typ, order, a, x, b, y, got, want)
					}
				}
			}
		}
	}
}
