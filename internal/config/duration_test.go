package config

import (
	"testing"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"500ms": "500ms", "7 d": "7d", "30 min": "30m", "1h30m": "90m", "1.5 Hours": "90m", "0": "0s", " 60 s ": "1m", "106751d": "106751d",
		"": "", "5": "", "-5s": "", "1M": "", "5 s x": "", "0.5ms": "", "106752d": "", "1,5s": "", "s": "",
	} {
		d, err := ParseDuration(text)
		if (err != nil) != (want == "") || err == nil && FormatDuration(d) != want {
			t.Errorf("%q: got %v, %v; want %q", text, d, err, want)
		}
	}
}
