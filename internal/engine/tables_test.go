package engine

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestTableIsLoadedBeforeLookups(t *testing.T) {
	f := newFixture(t, 2, `
  priced:
    sql: SELECT e.k, e.v * p.price AS total FROM events AS e JOIN prices FOR SYSTEM_TIME AS OF e.pt AS p ON e.k = p.k`)
	f.createTopic(f.name+"-prices", 3, nil)
	f.sources = "\n  prices: {topic: " + f.name + "-prices, columns: [k STRING, price BIGINT], primary_key: [k]}"
	var prices []*kgo.Record
	for i := range 20_000 {
		value := fmt.Appendf(nil, `{"k":"k%d","price":%d}`, i%20, i/20)
		prices = append(prices, &kgo.Record{Topic: f.name + "-prices", Partition: int32(i % 20 % 3), Value: value})
	}
	f.check(f.client.ProduceSync(t.Context(), prices...).FirstErr())
	f.generate(100)
	first, second := f.start(Options{Mode: Drain, MinMembers: 2}), f.start(Options{Mode: Drain, MinMembers: 2})
	f.check(errors.Join(first.wait(), second.wait()))
	want := copiesOf(f.sent)
	for i := range want {
		want[i].Total *= 999
	}
	f.expect("priced", want)
}
