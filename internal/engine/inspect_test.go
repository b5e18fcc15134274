package engine

import (
	"errors"
	"strings"
	"testing"

	"aggsvc/internal/engine/report"
)

func TestDescribeSaysWhatAWindowWaitsFor(t *testing.T) {
	f := newFixture(t, 2, sums)
	f.send(event{0, "a", 1, 1000}, event{0, "a", 2, 25_000})
	p := f.start(Options{Address: "127.0.0.1:1"})
	p.until("the input", func(s report.Snapshot) bool { return s.Totals["sums-1"].RecordsIn > 0 })
	var app *report.Application
	f.eventually("the sentence", func() bool {
		app = must(p.Describe(t.Context()))
		return strings.HasPrefix(app.Queries[0].Waits, "the window ending 1970-01-01 00:00:10 waits for events partition 1, empty for ")
	})
	if m := app.Members[0]; m.Address != "127.0.0.1:1" || len(m.Tasks) != 6 || app.Tasks[5].Owner != m.Instance || !app.Queries[0].Stalled {
		t.Errorf("described as %+v", app)
	}
}

func TestInspect(t *testing.T) {
	f := newFixture(t, 1, sums)
	f.send(event{0, "a", 3, 1000}, event{0, "b", 5, 2000}, event{0, "a", 4, 3000})
	group := map[string]*process{}
	for _, address := range []string{"one:1", "two:2"} {
		group[address] = f.start(Options{Address: address, MinMembers: 2})
	}
	redirected := false
	for _, p := range group {
		f.eventually("the open window", func() bool {
			answer, err := p.Inspect(t.Context(), "sums", map[string]string{"k": "a"})
			if err == nil && !answer.Local {
				redirected = true
				answer, err = group[answer.Address].Inspect(t.Context(), "sums", map[string]string{"k": "a"})
			}
			return err == nil && len(answer.Rows) == 1 && strings.Contains(string(answer.Rows[0]), `"total":7`)
		})
	}
	if _, err := group["one:1"].Inspect(t.Context(), "sums", nil); !redirected || !errors.Is(err, ErrBadInspection) {
		t.Errorf("redirected: %v; no key gave %v", redirected, err)
	}
}
