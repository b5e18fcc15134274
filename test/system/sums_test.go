//go:build realkafka && linux

package system

import (
	"encoding/json"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/test/system/rig"
)

// sumsJob adds up v for each key and second. It lacks the cluster, and takes the watermark's delay.
const sumsJob = `application: $APP
runtime: {parallelism: 2, commit_interval: 100ms, memory: 64MiB}
sources:
  events:
    topic: $INPUT
    columns: [k STRING, v BIGINT, ms BIGINT, "ts AS TO_TIMESTAMP_LTZ(ms, 3)"]
    watermark: {column: ts, delay: %s, idle_timeout: off}
queries:
  result:
    sql: |
      SELECT window_start, k, SUM(v) AS total FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND)
      GROUP BY window_start, window_end, k HAVING SUM(v) > 0
`

// event is input for sumsJob.
type event struct {
	K  string `json:"k"`
	V  int64  `json:"v"`
	Ms int64  `json:"ms"`
}

func (a *app) record(e event) *kgo.Record {
	value, err := json.Marshal(e)
	rig.Check(a, err)
	return &kgo.Record{Topic: a.input, Value: value}
}

// sums is the model of sumsJob, for events that are not late.
type sums map[event]int64

func (s sums) add(e event) event {
	if e.V > 0 {
		s[event{K: e.K, Ms: e.Ms - e.Ms%1000}] += e.V
	}
	return e
}

func (s sums) rows() (rows []string) {
	for group, total := range s {
		rows = append(rows, rig.Row(rig.Fields{"window_start": rig.Timestamp(group.Ms), "k": group.K, "total": total}))
	}
	return rows
}

func keyOf(i int) string { return fmt.Sprint("key-", i%7) }
