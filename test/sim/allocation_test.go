package sim

import (
	"fmt"
	"testing"

	"aggsvc/topology"
)

func TestSourceTasksAllocateNothingPerRecord(t *testing.T) {
	const count = 20_000
	records := make([]topology.Record, count)
	for i := range records {
		records[i].Value = fmt.Appendf(nil, `{"k":"key%d","skipped":[1,{"a":2}],"u":"user%d","ms":%d}`, i%100, i%5000, i%900)
	}
	for _, sql := range []string{
		windowed(tumbleSecond),
		windowed("HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '60' SECOND) WHERE u LIKE 'user1%'"),
		"SELECT k, COUNT(*) AS n, SUM(ms * 2) AS total, MAX(u) AS most FROM a GROUP BY k",
		"SELECT k, ms + 1 AS next FROM a WHERE ms > 5",
	} {
		w := worldOf(t, sql, Settings{BucketBytes: 1 << 30})
		s := w.slots[0]
		if err := s.start(); err != nil {
			t.Fatal(err)
		}
		allocations := testing.AllocsPerRun(5, func() {
			if taken, err := s.task.Process(records, w.Now); taken != count || err != nil {
				t.Fatal(taken, err)
			}
			if effects, err := s.task.Flush(); err != nil || len(effects.Frames)+len(effects.Outputs) == 0 {
				t.Fatal("nothing came of the records", err)
			}
			s.task.Committed()
		})
		if allocations > count/200 {
			t.Errorf("%s\nmade %.0f allocations for %d records and a commit", sql, allocations, count)
		}
	}
}
