package suggest

import "testing"

func TestHint(t *testing.T) {
	for _, c := range []struct {
		name       string
		candidates []string
		want       string
	}{
		{"amont", []string{"account", "amount"}, `; did you mean "amount"?`},
		{"SHOP", []string{"SHIP", "shop"}, `; did you mean "shop"?`},
		{"b", []string{"c", "a"}, `; did you mean "a"?`},
		{"b", []string{"a", "c"}, `; did you mean "a"?`},
		{"amount", nil, ""},
	} {
		if got := Hint(c.name, c.candidates); got != c.want {
			t.Errorf("%s among %v gives %q, want %q", c.name, c.candidates, got, c.want)
		}
	}
}
