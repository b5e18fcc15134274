package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/sql"
	"aggsvc/internal/suggest"
	"aggsvc/topology"
	"aggsvc/windows"
)

// windowCall is a window function or a group window, as written.
type windowCall struct {
	at, timeAt sql.Node
	name       string
	time       *expr.Expr
	partition  []*expr.Expr
	args       []sql.Arg
}

// windowParameters follow DESCRIPTOR. Only OFFSET may be left out.
var windowParameters = map[string][]string{
	"TUMBLE":   {"SIZE", "OFFSET"},
	"HOP":      {"SLIDE", "SIZE", "OFFSET"},
	"CUMULATE": {"STEP", "SIZE", "OFFSET"},
	"SESSION":  {"GAP"},
}

func (b builder) tableFunction(f *sql.TableFunc) (*relation, error) {
	if !b.isWindow(f.Name) {
		return nil, b.errorf(f, "unknown window function %s%s", f.Name, suggest.Hint(f.Name, b.windowNames()))
	}
	input, table, err := b.table(f.Input)
	if err != nil {
		return nil, err
	}
	if len(f.PartitionBy) > 0 && f.Name != "SESSION" {
		return nil, b.errorf(f.PartitionBy[0], "only SESSION takes PARTITION BY; put these keys in GROUP BY")
	}
	names := b.binder(scopeOf(input, table), "PARTITION BY")
	call := windowCall{at: f, timeAt: f.TimeColumn, name: f.Name, args: f.Args}
	if call.time, err = names.bind(&sql.Ident{Pos: f.TimeColumn.Pos, Parts: []string{f.TimeColumn.Text}}); err != nil {
		return nil, err
	}
	if call.partition, err = names.bindAll(f.PartitionBy); err != nil {
		return nil, err
	}
	return b.windowed(input, call)
}

func (b builder) windowed(input *relation, call windowCall) (*relation, error) {
	t := input.describe(call.time).timing()
	if t == nil {
		return nil, b.notTimeAttribute(call, input)
	}
	op := &windowFunction{windowing: &windowing{time: call.time, timing: *t}, partition: call.partition, partitions: b.parallelism}
	if call.time.Type().Kind == column.TimestampLTZ {
		op.zone = b.zone
	}
	if err := b.shape(op.windowing, call); err != nil {
		return nil, err
	}
	out := &relation{node: op.node(input.node), cols: slices.Clone(input.cols)}
	w := &window{zone: op.zone, timing: timing{clock: t.clock}}
	if op.isSession() {
		out.cols = mapped(out.cols, col.untimed)
	} else {
		w.shape, w.span, w.fixed = op.assigner.String(), op.assigner.Span(), call.name == "TUMBLE" || call.name == "HOP"
		w.timing = *t
		w.timing.reach += w.span + clockChange(op.zone)
	}
	for i, c := range out.cols {
		out.cols[i].hidden = c.hidden || slices.Contains(roleNames[:], c.name)
	}
	if i, ok := call.time.Column(); ok {
		out.cols[i].within = w
	}
	for r, name := range roleNames {
		proctime := role(r) == windowTime && t.clock == topology.ProcessingTime
		out.cols = append(out.cols, col{name: name, window: w, role: role(r), proctime: proctime})
	}
	return out, nil
}

func (b builder) notTimeAttribute(call windowCall, input *relation) error {
	if input.updating {
		return b.errorf(call.at, "%s cannot read an updating result, whose rows change and have no event time; "+
			"group the inner query by window_start and window_end too", call.name)
	}
	attributes := slices.DeleteFunc(input.visible(), func(i int) bool { return input.cols[i].timing() == nil })
	remedy := "set it as the source's watermark.column and select it unchanged, or use a window's window_time or a PROCTIME() column"
	if len(attributes) > 0 {
		remedy = "use " + strings.Join(input.names(attributes), " or ")
	}
	return b.errorf(call.timeAt, "%s is not a time attribute, so no watermark says when its windows are complete; %s", call.time, remedy)
}

// shape sets the assigner or the gap from a call's arguments.
func (b builder) shape(w *windowing, call windowCall) (err error) {
	if definition, ok := b.windows[call.name]; ok {
		w.assigner, err = b.addedAssigner(definition, call)
		return err
	}
	lengths, err := b.windowLengths(call)
	if err != nil {
		return err
	}
	switch call.name {
	case "TUMBLE":
		w.assigner, err = windows.Tumble(lengths["SIZE"], lengths["OFFSET"])
	case "HOP":
		w.assigner, err = windows.Hop(lengths["SLIDE"], lengths["SIZE"], lengths["OFFSET"])
	case "CUMULATE":
		w.assigner, err = windows.Cumulate(lengths["STEP"], lengths["SIZE"], lengths["OFFSET"])
	default:
		if lengths["GAP"] <= 0 || lengths["GAP"] > maxGap.Milliseconds() {
			return b.errorf(call.args[0], "a session's gap must be longer than 0 and at most 100 years")
		}
		w.gap = time.Duration(lengths["GAP"]) * time.Millisecond
	}
	return b.place(call.at, err)
}

const maxGap = 36_525 * 24 * time.Hour

// windowLengths returns the arguments of a built-in window by name, in milliseconds.
func (b builder) windowLengths(call windowCall) (map[string]int64, error) {
	parameters := windowParameters[call.name]
	usage := fmt.Sprintf("after the time column, %s takes %s", call.name,
		strings.Replace(strings.Join(parameters, ", "), ", OFFSET", " and an optional OFFSET", 1))
	lengths := map[string]int64{}
	for i, arg := range call.args {
		name := arg.Name
		if name == "" && i < len(parameters) {
			name = parameters[i]
		}
		if _, repeated := lengths[name]; repeated || !slices.Contains(parameters, name) {
			return nil, b.errorf(arg, "this argument is unknown or one too many: %s", usage)
		}
		value, err := b.binder(&scope{}, "a window's size").bind(arg.Value)
		if err == nil && value.Type().Kind == column.IntervalMonth {
			return nil, b.errorf(arg, "months and years differ in length, so %s cannot use them; "+
				"give the %s in days, or add calendar windows from Go", call.name, name)
		}
		var ok bool
		if err == nil {
			lengths[name], ok = constantMillis(value)
		}
		if !ok {
			return nil, b.errorf(arg, "the %s of %s must be a constant interval, such as INTERVAL '5' MINUTE", name, call.name)
		}
	}
	for _, name := range parameters {
		if _, given := lengths[name]; !given && name != "OFFSET" {
			return nil, b.errorf(call.at, "the %s is missing: %s", name, usage)
		}
	}
	return lengths, nil
}

func (b builder) addedAssigner(definition windows.Definition, call windowCall) (windows.Assigner, error) {
	var args []*column.Vector
	for _, arg := range call.args {
		value, err := b.binder(&scope{}, "a window's argument").bind(arg.Value)
		if err != nil {
			return nil, err
		}
		constant, ok := value.Constant()
		if !ok || arg.Name != "" {
			return nil, b.errorf(arg, "%s takes constants, in order and without names", call.name)
		}
		args = append(args, constant)
	}
	assigner, err := definition.New(args)
	return assigner, b.place(call.at, err)
}
