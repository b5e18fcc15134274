package column_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"aggsvc/column"
)

func TestInt128AgreesWithBig(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	next := func() (column.Int128, *big.Int) {
		n := column.Int128{Lo: random.Uint64(), Hi: int64(random.Uint64()) >> (2 + random.IntN(90))}
		return n, n.Big(new(big.Int))
	}
	for range 2000 {
		a, x := next()
		b, y := next()
		n, fits := a.Int64()
		if a.Add(b.Neg()).Big(new(big.Int)).Cmp(new(big.Int).Sub(x, y)) != 0 || a.Compare(b) != x.Cmp(y) || fits != x.IsInt64() || fits && n != x.Int64() {
			t.Fatalf("wrong for %v and %v", x, y)
		}
	}
}
