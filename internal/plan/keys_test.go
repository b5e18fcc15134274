package plan_test

import (
	"strings"
	"testing"
)

func TestKeys(t *testing.T) {
	for _, c := range []struct {
		sql, setting, want string
		updating           bool
	}{
		{"SELECT k FROM a", "", "", false},
		{"SELECT k, v FROM a", "sink: {key: [v]}", "v", false},
		{"SELECT * FROM " + counts, "", "window_start window_end k", false},
		{"SELECT n, k FROM " + counts, "", "k _ _", false},
		{"SELECT * FROM " + counts, "emit_every: 1s", "window_start window_end k", true},
		{"SELECT * FROM " + counts, "emit_every: 1s\n    sink: {key: [k, window_end]}", "k window_end", true},
		{"SELECT COUNT(*) FROM a", "", "_", true},
		{"SELECT COUNT(*), UPPER(k) AS name FROM a GROUP BY u, UPPER(k)", "", "name _", true},
		{"SELECT k FROM a GROUP BY ROLLUP (k)", "", "k _", true},
		{"SELECT k, rn FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY $bounds, k ORDER BY v) AS rn FROM $hop) WHERE rn < 3", "", "k rn _ _", false},
		{"SELECT l.* FROM " + counts + " l LEFT JOIN " + counts + " r USING (k, $bounds)", "", "window_start window_end k", false},
		{"SELECT l.* FROM " + counts + " l JOIN $other r ON $same", "", "", false},
		{"SELECT 'a' AS side, k, COUNT(*) FROM a GROUP BY k UNION ALL SELECT 'b', k, COUNT(*) FROM b GROUP BY k", "", "side k", true},
		{"SELECT k, COUNT(*) FROM a GROUP BY k UNION ALL SELECT k, COUNT(*) FROM b GROUP BY k, u", "", "k _ _", true},
		{"SELECT u, COUNT(*) FROM a GROUP BY u UNION ALL SELECT COUNT(*), u FROM b GROUP BY u", "", "_ _ _", true},
	} {
		sink := planned(t, c.sql, c.setting).Sink
		var key []string
		for _, i := range sink.KeyColumns {
			if key = append(key, "_"); i < len(sink.Fields) {
				key[len(key)-1] = sink.Fields[i].Name
			}
		}
		if got := strings.Join(key, " "); got != c.want || sink.Updating != c.updating {
			t.Errorf("%s: key %q, updating %t; want %q, %t", c.sql, got, sink.Updating, c.want, c.updating)
		}
	}
	if got := outline(planned(t, "SELECT k, COUNT(*) AS n FROM a GROUP BY k", "sink: {key: [k, n]}")); got != "retracting" {
		t.Errorf("a key that changes needs its old value deleted, but the stage is %q", got)
	}
}
