package explain

import (
	"fmt"
	"slices"
	"strings"

	"aggsvc/topology"
	"aggsvc/windows"
)

// Operator describes what a stage does, in one line.
func Operator(operator topology.Operator) string {
	switch op := operator.(type) {
	case *topology.WindowAggregate:
		window := fmt.Sprintf("%s window of %s%s", op.Assigner, op.Time, inZone(op.Zone))
		if inOwnWindow(op) {
			window = "window that the rows already have"
		}
		return describeGrouping(op.Grouping) + " in each " + window + describeFiring(op.Firing)
	case *topology.SessionAggregate:
		return fmt.Sprintf("%s in each SESSION(gap %s) of %s%s", describeGrouping(op.Grouping), duration(op.Gap), op.Time, describeFiring(op.Firing))
	case *topology.GroupAggregate:
		text := describeGrouping(op.Grouping) + ", with no window"
		if op.Retracted {
			text += ", over rows that change"
		}
		return text
	case *topology.Join:
		return describeJoin(op)
	}
	return ""
}

// describeState says in one line what a stage keeps, and when that is freed.
func describeState(operator topology.Operator) string {
	switch op := operator.(type) {
	case *topology.WindowAggregate:
		if inOwnWindow(op) {
			return kept(op.Grouping, "window") + "; freed " + afterClosing("the window", op.Firing)
		}
		return kept(op.Grouping, "slice") + "; freed " + afterClosing("the slice's last window", op.Firing)
	case *topology.SessionAggregate:
		return kept(op.Grouping, "open session") + "; freed " + afterClosing("the session", op.Firing)
	case *topology.GroupAggregate:
		return kept(op.Grouping, "") + "; " + describeTTL(op)
	case *topology.Join:
		if op.Span() == 0 {
			return "the rows of both sides; freed when the watermark reaches their time"
		}
		return fmt.Sprintf("the rows of both sides; each is freed when nothing more can match it, after about %s of watermark", millis(op.Span()))
	}
	return ""
}

func inOwnWindow(op *topology.WindowAggregate) bool { return op.Assigner == windows.Instants }

// gathers reports whether a call is one with which the planner keeps whole rows.
func gathers(c topology.Call) bool { return c.Function.Name == "COLLECT" || ranks(c) }

func ranks(c topology.Call) bool { return strings.HasPrefix(c.Function.Name, "TOP ") }

func describeGrouping(g topology.Grouping) string {
	text := list(g.Calls, describeCall)
	if text == "" {
		text = "one row"
	}
	if len(g.Keys) > 0 {
		text += " by " + expressions(g.Keys)
	}
	return text
}

func describeCall(c topology.Call) string {
	args := expressions(c.Args)
	if gathers(c) {
		return fmt.Sprintf("%s of (%s)", c.Function.Name, args)
	}
	if args == "" {
		args = "*"
	}
	text := fmt.Sprintf("%s(%s)", c.Function.Name, args)
	if merged, ok := strings.CutPrefix(c.Function.Name, "FINAL "); ok {
		name, _, _ := strings.Cut(merged, " OF (")
		text = fmt.Sprintf("FINAL %s(%s)", name, args)
	}
	if c.Filter != nil {
		text += fmt.Sprintf(" FILTER (WHERE %s)", c.Filter)
	}
	return text
}

func describeFiring(f topology.Firing) (text string) {
	if f.EmitEvery > 0 {
		text += "; early rows every " + duration(f.EmitEvery)
	}
	if f.AllowedLateness > 0 {
		text += "; corrections for " + duration(f.AllowedLateness)
	}
	return text
}

// growing are the parts of a name that say that an aggregate keeps values, not a summary of them.
var growing = []string{" DISTINCT", " RETRACTABLE", "MEDIAN", "PERCENTILE", "LISTAGG"}

func keepsValues(c topology.Call) bool {
	name := c.Function.Name
	return !strings.Contains(name, "APPROX") && slices.ContainsFunc(growing, func(part string) bool { return strings.Contains(name, part) })
}

func kept(g topology.Grouping, unit string) string {
	what := count(len(g.Calls), "aggregate")
	switch {
	case len(g.Calls) == 0:
		what = "an entry"
	case slices.ContainsFunc(g.Calls, ranks):
		what = "the best rows"
	case slices.ContainsFunc(g.Calls, gathers):
		what = "all rows"
	case slices.ContainsFunc(g.Calls, keepsValues):
		what += ", growing with the values seen,"
	}
	var units []string
	if len(g.Keys) > 0 {
		units = append(units, "key")
	}
	if unit != "" {
		units = append(units, unit)
	}
	if len(units) == 0 {
		return what + " for the whole input"
	}
	return what + " for each " + strings.Join(units, " and ")
}

func afterClosing(what string, f topology.Firing) string {
	if f.AllowedLateness > 0 {
		return fmt.Sprintf("%s after %s closes", duration(f.AllowedLateness), what)
	}
	return "when " + what + " closes"
}

func describeTTL(op *topology.GroupAggregate) string {
	text := "kept forever, as there is no state_ttl"
	if op.TTL > 0 {
		text = fmt.Sprintf("freed %s after the key's last row", duration(op.TTL))
	} else if op.Retracted {
		text = "freed when the key's rows are all taken back"
	}
	for _, c := range op.Calls {
		if c.TTL > 0 {
			text += fmt.Sprintf("; %s is freed after %s", describeCall(c), duration(c.TTL))
		}
	}
	return text
}

var joinKinds = map[topology.JoinKind]string{
	topology.InnerJoin: "INNER", topology.LeftJoin: "LEFT", topology.RightJoin: "RIGHT",
	topology.FullJoin: "FULL", topology.SemiJoin: "SEMI", topology.AntiJoin: "ANTI",
}

func describeJoin(j *topology.Join) string {
	left, right := j.Sides[0], j.Sides[1]
	text := joinKinds[j.Kind] + " JOIN with no key, in one task"
	if len(left.Keys) > 0 {
		text = fmt.Sprintf("%s JOIN on (%s) = (%s)", joinKinds[j.Kind], expressions(left.Keys), expressions(right.Keys))
	}
	if j.Lower == 0 && j.Upper == 0 {
		text += fmt.Sprintf(", where the right %s is the left %s", right.Time, left.Time)
	} else {
		text += fmt.Sprintf(", where the right %s is from %s to %s after the left %s", right.Time, millis(j.Lower), millis(j.Upper), left.Time)
	}
	if j.Condition != nil {
		text += ", and " + j.Condition.String()
	}
	return text
}
