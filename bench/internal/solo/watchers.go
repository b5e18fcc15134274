package solo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

// errNoAnswer is no failure: the watchers start before the instance listens, and outlast it.
var errNoAnswer = errors.New("no answer")

// startWatchers plays a Prometheus server and an open status page. stop returns how many rounds of requests both have had
// answered.
func startWatchers(ctx context.Context, url string, pause time.Duration) (stop func() (rounds int, err error)) {
	ctx, cancel := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	var scrapes, refreshes int
	var scrapeErr, refreshErr error
	watchers.Go(func() {
		scrapes, scrapeErr = repeatRound(ctx, pause, func() error {
			_, err := get(ctx, url+"/metrics")
			return err
		})
	})
	watchers.Go(func() {
		page := statusPage{url: url, after: -1}
		refreshes, refreshErr = repeatRound(ctx, pause, func() error { return page.refresh(ctx) })
	})
	return func() (int, error) {
		cancel()
		watchers.Wait()
		return min(scrapes, refreshes), errors.Join(scrapeErr, refreshErr)
	}
}

// repeatRound returns the number of rounds that were answered, once ctx ends or one is refused.
func repeatRound(ctx context.Context, pause time.Duration, round func() error) (answered int, err error) {
	for wait := tick; sleep(ctx, wait) == nil; {
		switch err := round(); {
		case err == nil:
			answered, wait = answered+1, pause
		case !errors.Is(err, errNoAnswer):
			return answered, err
		}
	}
	return answered, nil
}

// statusPage asks what internal/web/page/main.js asks.
type statusPage struct {
	url    string
	hasJob bool
	after  int64 // the greatest sequence number among the records that it has
}

func (p *statusPage) refresh(ctx context.Context) error {
	if !p.hasJob {
		if _, err := get(ctx, p.url+"/api/job"); err != nil {
			return err
		}
		p.hasJob = true
	}
	_, statusErr := get(ctx, p.url+"/api/status")
	body, recordsErr := get(ctx, fmt.Sprint(p.url, "/api/records?after=", p.after))
	if err := cmp.Or(statusErr, recordsErr); err != nil {
		return err
	}
	type records []struct{ Sequence int64 }
	var recent struct {
		Results    map[string]records
		Late, Dead records
	}
	err := json.Unmarshal(body, &recent)
	for _, record := range slices.Concat(slices.AppendSeq([]records{recent.Late, recent.Dead}, maps.Values(recent.Results))...) {
		p.after = max(p.after, record.Sequence)
	}
	return err
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errNoAnswer
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, errNoAnswer
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return body, nil
}
