package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"aggsvc/topology"
)

func TestConditionsGoBelowJoinsWhereThatIsRight(t *testing.T) {
	for _, c := range []struct{ kind, before, on, after string }{
		{"INNER", "v > 1, v > 3, v > 2, v > 4", "", ""},
		{"LEFT", "v > 3, v > 2", "v > 1", "v > 4"},
		{"RIGHT", "v > 1, v > 4", "v > 2", "v > 3"},
		{"FULL", "", "v > 1, v > 2", "v > 3, v > 4"},
	} {
		q := planned(t, "SELECT l.k FROM a l "+c.kind+" JOIN b r ON l.ts = r.ts AND l.v > 1 AND r.v > 2 WHERE l.v > 3 AND r.v > 4")
		plain := strings.NewReplacer("(", "", ")", "", " AND ", ", ", "<nil>", "")
		filters := func(of *topology.Query) string {
			var texts []string
			for _, f := range stepsOf[*topology.Filter](of) {
				texts = append(texts, f.Condition.String())
			}
			return plain.Replace(strings.Join(texts, ", "))
		}
		before, after := filters(&topology.Query{Inputs: q.Inputs}), filters(&topology.Query{Stages: q.Stages})
		on := plain.Replace(fmt.Sprint(q.Stages[0].Operator.(*topology.Join).Condition))
		if before != c.before || on != c.on || after != c.after {
			t.Errorf("%s: before %q, on %q, after %q", c.kind, before, on, after)
		}
	}
}

func TestConditionsGuardWhatFollows(t *testing.T) {
	for _, from := range []string{"a l", "$hop l", "$hop l JOIN $other r ON $same"} {
		filtered := false
		topology.Walk(planned(t, "SELECT ratio FROM "+from+" WHERE l.v <> 0").Inputs[0].Steps, func(step topology.Step) {
			_, isFilter := step.(*topology.Filter)
			filtered = filtered || isFilter
			if p, ok := step.(*topology.Project); ok && !filtered && strings.Contains(fmt.Sprint(p.Columns), "/") {
				t.Errorf("from %s, %v is computed before the filter", from, p.Columns)
			}
		})
	}
	call := planned(t, "SELECT SUM(ratio) FILTER (WHERE v <> 0) FROM a").Stages[0].Operator.(*topology.GroupAggregate).Calls[0]
	if name, _ := call.Args[0].Function(); name != "CASE" {
		t.Errorf("the argument %s is not guarded by its FILTER", call.Args[0])
	}
}
