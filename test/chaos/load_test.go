//go:build realkafka && linux

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const jobText = `application: chaos
kafka: {brokers: [%s]}
runtime: {parallelism: 3, commit_interval: 300ms, session_timeout: %v, memory: 128MiB}
sources:
  orders: &source
    columns: [id BIGINT, shop STRING, customer INT, amount INT, ms BIGINT, "ts AS TO_TIMESTAMP_LTZ(ms, 3)"]
    watermark: {column: ts, delay: 2s, idle_timeout: off}
  clicks: *source
queries:
  tumble:
    sql: |
      SELECT window_start, shop, SUM(amount) AS total, COUNT(DISTINCT customer) AS customers
      FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end, shop
  hop:
    sql: |
      SELECT window_start, shop, SUM(amount) AS total, COUNT(*) AS n
      FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '30' SECOND) GROUP BY window_start, window_end, shop
  sessions:
    sql: |
      SELECT window_start, window_end, customer, SUM(amount) AS total
      FROM SESSION(TABLE orders PARTITION BY customer, DESCRIPTOR(ts), INTERVAL '4' SECOND) GROUP BY window_start, window_end, customer
  best:
    sql: |
      SELECT window_start, shop, total, place FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC, shop) AS place FROM (
          SELECT window_start, window_end, shop, SUM(amount) AS total
          FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end, shop))
      WHERE place <= 3
  pairs:
    sql: |
      SELECT o.id AS order_id, c.id AS click_id
      FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND) o
      LEFT JOIN TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND) c
        ON o.customer = c.customer AND o.window_start = c.window_start AND o.window_end = c.window_end
  totals:
    sql: SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer
`

// The job's intervals, in milliseconds.
const (
	delay      = 2_000
	tumbleSize = 10_000
	hopSlide   = 5_000
	hopSize    = 30_000
	sessionGap = 4_000
)

var partitions = map[string]int{"orders": 4, "clicks": 2}

// Event time runs four times as fast as the clock.
const (
	tick           = 50 * time.Millisecond
	tickMillis     = 200
	recordsPerTick = 20
	firstMillis    = 1_700_000_000_000
)

// startLoad writes records at a steady rate. stop waits until all are stored, and returns how many there are.
func startLoad(ctx context.Context, client *kgo.Client, seed uint64) (stop func() (int, error)) {
	random := rand.New(rand.NewPCG(seed, 1))
	ticking, cancel := context.WithCancel(ctx)
	var loader sync.WaitGroup
	sent := 0
	loader.Go(func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for now := int64(firstMillis); ticking.Err() == nil; now += tickMillis {
			for range recordsPerTick {
				client.Produce(ctx, nextRecord(random, sent, now), nil) // the count read back shows a failure
				sent++
			}
			<-ticker.C
		}
	})
	return func() (int, error) {
		cancel()
		loader.Wait()
		return sent, client.Flush(ctx)
	}
}

func nextRecord(random *rand.Rand, id int, now int64) *kgo.Record {
	topic := "orders"
	if random.IntN(4) == 0 {
		topic = "clicks"
	}
	behind := int64(delay)
	if random.IntN(25) == 0 {
		behind = 2 * hopSize // in time for all, some or none of its windows
	}
	value := fmt.Appendf(nil, `{"id":%d,"shop":"shop-%02d","customer":%d,"amount":%d,"ms":%d}`,
		id, random.IntN(20), random.IntN(300), 1+random.IntN(1000), now-random.Int64N(behind))
	if random.IntN(100) == 0 {
		value = value[:len(value)/2]
	}
	return &kgo.Record{Topic: topic, Partition: int32(random.IntN(partitions[topic])), Value: value}
}
