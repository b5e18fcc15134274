package demo

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"aggsvc/configs"
	"aggsvc/internal/config"
	"aggsvc/internal/embedded"
	"aggsvc/internal/engine/provision"
	"aggsvc/internal/kafka"
	"aggsvc/internal/plan"
)

func TestTraffic(t *testing.T) {
	start := time.Date(2025, 3, 14, 9, 0, 0, 0, time.UTC)
	shop, newest, counts := NewShop(1, start, 50), map[string]time.Time{}, map[string]int{}
	for second := range time.Duration(180) {
		for _, event := range shop.Until(start.Add(second * time.Second)) {
			var row struct{ TS time.Time }
			counts[event.Source]++
			switch err := json.Unmarshal(event.Value, &row); {
			case err != nil:
				counts["dead"]++
			case newest[event.Source].Sub(row.TS) >= 2*time.Second:
				counts["late"]++
			case row.TS.After(newest[event.Source]):
				newest[event.Source] = row.TS
			}
		}
	}
	const bothEvery = 7700 // such a click is only late
	clicks := counts[Clicks]
	if clicks < 8000 || clicks > 10000 || counts[Orders] < 500 || counts["late"] != clicks/lateEvery || counts["dead"] != clicks/deadEvery-clicks/bothEvery {
		t.Errorf("three minutes gave %v", counts)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTrim(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	cfg, err := config.ParseWithEnv("shop.yaml", configs.Shop, nil)
	must(t, err)
	job, err := plan.Build(ctx, cfg, plan.Options{})
	must(t, err)
	broker, err := embedded.Start(ctx, cfg, job, embedded.Options{Partitions: 1})
	must(t, err)
	defer broker.Close()
	for _, topic := range provision.Plan(cfg, job).Topics {
		must(t, broker.Client.CreateTopics(ctx, kafka.TopicSpec{Name: topic.Name, Partitions: 1}))
	}
	feed, err := NewFeed(ctx, broker.Client, broker.Config)
	must(t, err)
	defer feed.Close()
	must(t, feed.Send(ctx, NewShop(1, time.Now().Add(-time.Second), 50).Until(time.Now())))
	trimmed := make(chan error)
	go func() { trimmed <- Trim(ctx, broker, job, 10*time.Millisecond) }()
	for starts := (kafka.Offsets{}); starts[kafka.TopicPartition{Topic: Clicks}] == 0; time.Sleep(10 * time.Millisecond) {
		starts, err = broker.Client.StartOffsets(ctx, Clicks, Products)
		if must(t, err); starts[kafka.TopicPartition{Topic: Products}] != 0 {
			t.Error("products were deleted")
		}
	}
	stop()
	must(t, <-trimmed)
}
