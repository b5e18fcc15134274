//go:build realkafka && linux

package system

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/test/system/rig"
)

const distinctJob = `application: $APP
sources:
  events:
    topic: $INPUT
    columns: [k STRING, v STRING, ms BIGINT, "ts AS TO_TIMESTAMP_LTZ(ms, 3)"]
    watermark: {column: ts}
queries:
  result:
    split_distinct: false
    sql: |
      SELECT k, COUNT(DISTINCT v) AS n FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end, k
`

func TestOneKeyWithAMillionDistinctValues(t *testing.T) {
	t.Parallel()
	a := newApp(t, 2)
	a.writeJob(distinctJob + plainCluster)
	send := func(from, to uint64) {
		var records []*kgo.Record
		for i := from; i < to; i++ {
			value := fmt.Appendf(nil, `{"k":"hot","v":"%020d","ms":1}`, i*0x9e3779b97f4a7c15) // an odd factor keeps them distinct
			records = append(records, &kgo.Record{Topic: a.input, Partition: int32(i % 2), Value: value})
		}
		a.Produce(records...)
	}
	send(0, 900_000)
	a.finish("--until-end")
	send(800_000, 1_000_000)
	a.finishFromNothing("--until-end")
	a.finishFromNothing("--drain")
	rig.Same(t, "results", a.Rows(a.output), []string{`{"k":"hot","n":1000000}`})
}
