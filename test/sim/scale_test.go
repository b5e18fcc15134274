package sim

import (
	"fmt"
	"strings"
	"testing"

	"aggsvc/topology"
)

func worldOf(t *testing.T, sql string, settings Settings) *World {
	t.Helper()
	source := `{columns: [k STRING, u STRING, ms BIGINT, 'ts AS TO_TIMESTAMP_LTZ(ms, 3)'], watermark: {column: ts}}`
	w, err := NewWorld(fmt.Sprintf("application: app\nruntime: {parallelism: 2}\nsources: {a: %s, b: %[1]s}\nqueries: {q: {sql: %q}}", source, sql), settings)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *World) add(source, k, u string, ms int) {
	w.Produce(source, 0, topology.Record{Value: fmt.Appendf(nil, `{"k":%q,"u":%q,"ms":%d}`, k, u, ms)})
}

func settle(t *testing.T, w *World) {
	t.Helper()
	if err := w.Settle(); err != nil {
		t.Fatal(err)
	}
}

func windowed(function string) string {
	return "SELECT k, COUNT(DISTINCT u) AS n FROM " + function + " GROUP BY window_start, window_end, k"
}

const tumbleSecond = "TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' SECOND)"

func TestNewKeysForAThousandWindowsStayBounded(t *testing.T) {
	for _, sql := range []string{
		windowed(tumbleSecond),
		windowed("HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '5' SECOND)"),
		windowed("CUMULATE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '5' SECOND)"),
		windowed("SESSION(TABLE a PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND)"),
		"SELECT k, COUNT(DISTINCT u) AS n FROM a /*+ STATE_TTL('8 s') */ GROUP BY k",
		"SELECT l.k FROM a l LEFT JOIN a r ON l.k = r.k AND r.ts BETWEEN l.ts AND l.ts + INTERVAL '3' SECOND",
	} {
		w := worldOf(t, sql, Settings{Memory: 1 << 30})
		var peaks [2]Footprint
		for window := range 1000 {
			for key := range 20 {
				w.add("a", fmt.Sprintf("key%04d-%d", window, key), "u", window*1000)
			}
			w.Now += 1000
			settle(t, w)
			f, peak := w.Footprint(), &peaks[min(window/300, 1)]
			*peak = Footprint{max(peak.Stored, f.Stored), max(peak.Records, f.Records), max(peak.Cached, f.Cached)}
		}
		first, rest := peaks[0], peaks[1]
		if rest.Stored > first.Stored*3/2 || rest.Records > first.Records*3/2 || rest.Cached > first.Cached*3/2 || len(w.Rows("q")) < 19000 {
			t.Errorf("%s\nheld %+v in the first 300 windows and %+v in the rest, and gave %d rows", sql, first, rest, len(w.Rows("q")))
		}
	}
}

func TestOneKeyWithAMillionDistinctValuesRestores(t *testing.T) {
	const values = 1_000_000
	w := worldOf(t, windowed(tumbleSecond), Settings{})
	for i := range values + values/10 {
		w.add("a", "hot", fmt.Sprintf("%020d", i%values), 0)
	}
	settle(t, w)
	if stored := w.Footprint().Stored; stored < 20*values {
		t.Fatalf("only %d bytes are stored", stored)
	}
	w.Restart()
	w.Drain()
	settle(t, w)
	if err := compare("row", w.Rows("q"), []string{`{"k":"hot","n":1000000}`}); err != nil {
		t.Error(err)
	}
}

func TestAHotJoinKeyStaysWithinMemory(t *testing.T) {
	const rows, memory = 200_000, 1 << 20
	w := worldOf(t, `SELECT COUNT(*) AS n, SUM(CHAR_LENGTH(l.u)) AS size FROM `+tumbleSecond+` l JOIN `+strings.Replace(tumbleSecond, "TABLE a", "TABLE b", 1)+
		` r ON l.k = r.k AND l.window_start = r.window_start AND l.window_end = r.window_end GROUP BY l.window_start, l.window_end`,
		Settings{Memory: memory, BucketBytes: 256 << 10})
	for i := range rows {
		w.add("a", "hot", fmt.Sprintf("%0100d", i), 0)
	}
	for range 3 {
		w.add("b", "hot", "", 0)
	}
	settle(t, w)
	if f := w.Footprint(); f.Stored < 10*memory || f.Cached > memory {
		t.Fatalf("before the window closes, the tasks hold %+v", f)
	}
	w.Drain()
	settle(t, w)
	if err := compare("row", w.Rows("q"), []string{`{"n":600000,"size":60000000}`}); err != nil {
		t.Error(err)
	}
}

func TestMostlyDeadInputStopsTheJob(t *testing.T) {
	w := worldOf(t, windowed(tumbleSecond), Settings{})
	for i := range 3000 {
		if w.add("a", "k", "u", 0); i >= 1000 {
			w.Produce("a", 0, topology.Record{Value: fmt.Appendf(nil, `{"ms":"soon %d"}`, i)})
		}
	}
	settle(t, w) // exactly half is not over half
	dead := len(w.Outputs[w.Job.DeadLetterTopic()])
	w.Produce("a", 0, topology.Record{Value: []byte("{")})
	err := w.Settle()
	if err == nil || !strings.Contains(err.Error(), "501 of the last 1000 records are dead") || !strings.Contains(err.Error(), "soon") {
		t.Errorf("got %v", err)
	}
	if now := len(w.Outputs[w.Job.DeadLetterTopic()]); dead != 2000 || now != dead {
		t.Errorf("%d dead letters were committed before the stop, and %d after", dead, now)
	}
}

func TestARejectedRecordKeepsItsPartsOrIsFlagged(t *testing.T) {
	w := worldOf(t, windowed(tumbleSecond), Settings{})
	headers := topology.AppendHeaders(nil, topology.Header{Key: "trace", Value: []byte("t1")})
	w.Produce("a", 0, topology.Record{Key: []byte("key"), Value: []byte("bad"), Headers: headers})
	w.Produce("a", 0, topology.Record{Key: []byte("key"), Value: make([]byte, 2<<20), Headers: headers})
	settle(t, w)
	for i, o := range w.Outputs[w.Job.DeadLetterTopic()] {
		cut := Header(o, topology.HeaderTruncated) != ""
		if string(o.Key) != "key" || Header(o, "trace") != "t1" || Header(o, topology.HeaderOffset) != fmt.Sprint(i) ||
			Header(o, topology.HeaderReason) == "" || cut != (i == 1) || !cut && string(o.Value) != "bad" {
			t.Errorf("dead letter %d has key %q, %d bytes and headers %q", i, o.Key, len(o.Value), o.Headers)
		}
	}
	if got := w.Counts().Dead; got != 2 {
		t.Errorf("%d dead", got)
	}
}
