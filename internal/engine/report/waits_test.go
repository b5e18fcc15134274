package report

import (
	"testing"
	"time"

	"aggsvc/topology"
	"aggsvc/windows"
)

func TestWaits(t *testing.T) {
	now := time.Date(2026, 3, 1, 10, 6, 0, 0, time.UTC)
	ago := func(d time.Duration) int64 { return now.Add(-d).UnixMilli() }
	source := &topology.Source{Name: "orders", Watermark: &topology.Watermark{Delay: 5 * time.Second, IdleTimeout: time.Minute}}
	stage := &topology.Stage{Name: "q-1", Steps: &topology.Sink{}, Inputs: []topology.StageInput{{Source: source, Exchange: &topology.Exchange{Clock: topology.EventTime}}}}
	query := &topology.Query{Name: "q", Inputs: []topology.SourceInput{{Source: source, Steps: &topology.Exchange{}}}, Stages: []*topology.Stage{stage}}
	partition := func(number int32, eventTime int64, quiet time.Duration) Task {
		return Task{Kind: SourceTask, Name: "orders", Partition: number, Progress: &topology.Progress{
			EventTime: eventTime, LastValid: ago(quiet),
			Queries: []topology.QueryProgress{{ID: topology.QueryID("q", 1), Watermark: windows.Add(eventTime, -5000)}},
		}}
	}
	const stall, window = "stalled: ", "the window ending 10:05 waits for "
	for want, change := range map[string]func(a *Application){
		stall + window + "orders partition 1, empty for 41 s, idle in 19 s": func(a *Application) {
			a.Tasks[1] = partition(1, windows.Never, 41*time.Second)
		},
		window + "orders partition 1, quiet for 14 s, idle in 46 s": func(a *Application) {
			a.Tasks[1] = partition(1, ago(time.Hour), 14*time.Second)
		},
		stall + window + "orders partition 1, quiet for 15 s, idle in 45 s": func(a *Application) {
			a.Tasks[1] = partition(1, ago(time.Hour), 15*time.Second)
		},
		window + "orders partition 1, quiet for 50 s, idle in 10 s": func(a *Application) { // no partition has passed the window
			a.Tasks[0], a.Tasks[1] = partition(0, ago(2*time.Minute), 0), partition(1, ago(time.Hour), 50*time.Second)
		},
		window + "a record in orders dated 10:05:05 or later: the input has been quiet for 40 s, " +
			"and event time stands still, as advance_when_quiet is off": func(a *Application) { // the window has 65 s to go
			a.Tasks[0], a.Tasks[1] = partition(0, ago(2*time.Minute), 40*time.Second), partition(1, ago(time.Hour), 50*time.Second)
		},
		stall + "the next result waits for orders partition 1, where a producer has left a transaction open": func(a *Application) {
			a.Tasks[1] = partition(1, windows.Never, time.Minute)
			a.Tasks[1].HeldBack, a.Tasks[2].Progress.NextDue = true, windows.Forever
		},
		"the next result waits for orders, which has 1 record to read": func(a *Application) {
			a.Tasks[1].Lag, a.Tasks[2].Progress.NextDue = 1, windows.Forever
		},
		window + "orders partition 1, which has 9,000 records to read": func(a *Application) {
			a.Tasks[1] = partition(1, ago(time.Hour), 0)
			a.Tasks[1].Lag, a.Tasks[1].Progress.Lagging = 9000, true
		},
		window + "orders partition 1, whose event time is 10:04:30, to reach 10:05:05": func(a *Application) {
			a.Tasks[1] = partition(1, ago(90*time.Second), 0)
		},
		stall + window + "a record in orders dated 10:05:05 or later: the input has been quiet for 3 min, " +
			"and event time stands still, as advance_when_quiet is off": func(a *Application) {
			a.Tasks[0], a.Tasks[1] = partition(0, ago(3*time.Minute), 3*time.Minute), partition(1, ago(4*time.Minute), 4*time.Minute)
		},
		stall + window + "orders partition 1, where a producer has left a transaction open": func(a *Application) {
			a.Tasks[1] = partition(1, ago(time.Hour), time.Hour)
			a.Tasks[1].HeldBack = true
		},
		window + "stage q-1 partition 0, which has 7 records to read": func(a *Application) { a.Tasks[2].Lag = 7 },
		stall + window + "stage q-1 partition 0, which is restoring its state (25%)": func(a *Application) {
			a.Tasks[2].Restore = &Restore{From: 100, At: 150, To: 300}
		},
		stall + window + "orders partition 1, which is blocked: no registry": func(a *Application) { a.Tasks[1].Blocked = "no registry" },
		stall + window + "an instance, as none is running":                   func(a *Application) { a.Members = nil },
		stall + "the next result waits for new records in orders; none so far was used: 0 filtered, 0 late, 4 dead": func(a *Application) {
			a.Tasks[2].Progress.NextDue, a.Tasks[0].Progress.Counts.Dead = windows.Forever, 4
		},
		stall + "the application has not started": func(a *Application) { a.Started = false },
	} {
		app := &Application{At: now, Started: true, GroupState: "Stable", Members: []Member{{}}, Tasks: []Task{
			partition(0, ago(0), 0), partition(1, ago(0), 0),
			{Kind: StageTask, Name: "q-1", Progress: &topology.Progress{NextDue: ago(time.Minute) - 1}},
		}}
		change(app)
		got, stalled := app.waits(query, 1)
		if stalled {
			got = stall + got
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestWaitsAfterAJoin(t *testing.T) {
	now := time.Date(2026, 3, 1, 10, 5, 15, 0, time.UTC)
	source := &topology.Source{Name: "orders", Watermark: &topology.Watermark{Delay: 5 * time.Second}}
	join := &topology.Stage{Name: "q-1", Operator: &topology.Join{Upper: 20_000}, Steps: &topology.Exchange{},
		Inputs: []topology.StageInput{{Source: source, Exchange: &topology.Exchange{Clock: topology.EventTime}}}}
	sums := &topology.Stage{Name: "q-2", Steps: &topology.Sink{}, Inputs: []topology.StageInput{{Stage: join, Exchange: &topology.Exchange{Lag: 20_000}}}}
	query := &topology.Query{Name: "q", Inputs: []topology.SourceInput{{Source: source, Steps: &topology.Exchange{}}}, Stages: []*topology.Stage{join, sums}}
	at := now.UnixMilli()
	for windowDue, want := range map[int64]string{
		at - 15_001:     "the window ending 10:05 waits for orders partition 0, whose event time is 10:05:15, to reach 10:05:25",
		windows.Forever: "the join's next result waits for orders partition 0, whose event time is 10:05:15, to reach 10:05:16",
	} {
		app := &Application{At: now, Started: true, GroupState: "Stable", Members: []Member{{}}, Tasks: []Task{
			{Kind: SourceTask, Name: "orders", Progress: &topology.Progress{
				EventTime: at, LastValid: at, Queries: []topology.QueryProgress{{ID: topology.QueryID("q", 1), Watermark: at - 5000}},
			}},
			{Kind: StageTask, Name: "q-1", Lag: 2, Progress: &topology.Progress{NextDue: at - 4001}},
			{Kind: StageTask, Name: "q-2", Progress: &topology.Progress{NextDue: windowDue}},
		}}
		if got, _ := app.waits(query, 1); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
