package sql

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"aggsvc/internal/suggest"
)

var timeUnits = strings.Fields("MILLENNIUM CENTURY DECADE YEAR ISOYEAR QUARTER MONTH WEEK DAY DOW ISODOW DOY " +
	"HOUR MINUTE SECOND MILLISECOND MICROSECOND NANOSECOND EPOCH")

// unitName returns the time unit that a token names, or "".
func unitName(t *token) string {
	name := strings.TrimSuffix(strings.TrimPrefix(t.key, "SQL_TSI_"), "S")
	if slices.Contains(timeUnits, name) {
		return name
	}
	return ""
}

func (p *parser) timeUnit() *Symbol {
	t := p.peek()
	unit := &Symbol{Pos: t.Pos, Name: unitName(t)}
	switch {
	case unit.Name != "":
		p.take()
	case t.kind == wordToken && !reserved[t.key]:
		p.fail(t, "%s is not a time unit%s", describe(t), suggest.Hint(t.key, timeUnits))
	default:
		p.expected("a time unit without quotes, such as SECOND, MINUTE, HOUR or DAY")
	}
	return unit
}

// intervalField is one unit of an interval literal.
type intervalField struct {
	unit      string
	size      int64  // in months or milliseconds
	separator string // before it, when it is not the first field
	example   string
}

// A literal spans consecutive fields of one family.
var intervalFamilies = []struct {
	yearMonth bool
	fields    []intervalField
}{
	{true, []intervalField{{"YEAR", 12, "", "1"}, {"MONTH", 1, "-", "6"}}},
	{true, []intervalField{{"QUARTER", 3, "", "1"}}},
	{false, []intervalField{{"WEEK", 7 * 86_400_000, "", "1"}}},
	{false, []intervalField{{"DAY", 86_400_000, "", "1"}, {"HOUR", 3_600_000, " ", "12"},
		{"MINUTE", 60_000, ":", "30"}, {"SECOND", 1000, ":", "15.5"}}},
	{false, []intervalField{{"MILLISECOND", 1, "", "500"}}},
}

func intervalFields(from, to string) (fields []intervalField, yearMonth bool) {
	for _, family := range intervalFamilies {
		first := slices.IndexFunc(family.fields, func(f intervalField) bool { return f.unit == from })
		last := slices.IndexFunc(family.fields, func(f intervalField) bool { return f.unit == to })
		if first >= 0 && last >= first {
			return family.fields[first : last+1], family.yearMonth
		}
	}
	return nil, false
}

// UnitMillis returns the length of a Symbol's time unit, or 0 if that is not a fixed number of milliseconds.
func UnitMillis(unit string) int64 {
	fields, yearMonth := intervalFields(unit, unit)
	if fields == nil || yearMonth {
		return 0
	}
	return fields[0].size
}

// atInterval tells an interval from a column named interval.
func (p *parser) atInterval() bool {
	if !p.at("INTERVAL") {
		return false
	}
	next := p.ahead(1)
	if next.key == "-" || next.key == "+" {
		return unitName(p.ahead(3)) != ""
	}
	return next.kind == stringToken || next.kind == numberToken || next.kind == invalidToken || next.key == "(" ||
		next.isName() && !reserved[next.key] && unitName(p.ahead(2)) != ""
}

func (p *parser) interval() Expr {
	interval := &Interval{Pos: p.take().Pos}
	negative := p.acceptOne("-", "+") == "-"
	amount := p.peek()
	if amount.isName() || p.at("(") {
		p.fail(amount, "an interval's length is a constant; for a computed one write n * INTERVAL '1' SECOND")
	} else if amount.kind != stringToken && amount.kind != numberToken {
		p.expected("the interval's length")
	}
	p.take()
	if p.peek().kind != wordToken || reserved[p.peek().key] || clauseWords[p.peek().key] {
		p.fail(amount, "an interval's unit goes after its length, outside the quotes, as in INTERVAL '5' MINUTE")
	}
	fields, yearMonth := p.intervalQualifier()
	if p.err != nil {
		return interval
	}
	total, err := intervalLength(amount.text, fields)
	if err != nil {
		p.fail(amount, "%v", err)
	}
	if negative {
		total = -total
	}
	if interval.YearMonth = yearMonth; yearMonth {
		interval.Months = int(total)
	} else {
		interval.Duration = time.Duration(total) * time.Millisecond
	}
	return interval
}

// intervalQualifier parses `unit [TO unit]`. Flink wants a precision such as DAY(3)
// for a long interval; here it is allowed and means nothing.
func (p *parser) intervalQualifier() (fields []intervalField, yearMonth bool) {
	from := p.timeUnit()
	p.typeParams()
	written, to := from.Name, from
	if p.accept("TO") {
		to = p.timeUnit()
		p.typeParams()
		written += " TO " + to.Name
	}
	if fields, yearMonth = intervalFields(from.Name, to.Name); fields == nil {
		p.fail(from, "an interval cannot be in %s; use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND "+
			"or MILLISECOND, or a range such as DAY TO SECOND", written)
	}
	return fields, yearMonth
}

var (
	wholeField   = regexp.MustCompile(`^\d{1,18}`)
	secondsField = regexp.MustCompile(`^(\d{1,18}(\.\d{0,18})?|\.\d{1,18})`)
)

// intervalLength reads the text of a literal, in months or milliseconds.
func intervalLength(text string, fields []intervalField) (int64, error) {
	rest, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	rest = strings.TrimPrefix(rest, "+")
	total := new(big.Rat)
	for i, field := range fields {
		separated := true
		if i > 0 {
			rest, separated = strings.CutPrefix(rest, field.separator)
		}
		pattern := wholeField
		if field.unit == "SECOND" {
			pattern = secondsField
		}
		digits := pattern.FindString(rest)
		rest = rest[len(digits):]
		value, ok := new(big.Rat).SetString(digits)
		if !ok || !separated || i > 0 && value.Cmp(big.NewRat(fields[i-1].size, field.size)) >= 0 {
			return 0, malformedInterval(fields)
		}
		total.Add(total, value.Mul(value, big.NewRat(field.size, 1)))
	}
	switch {
	case rest != "":
		return 0, malformedInterval(fields)
	case !total.IsInt():
		return 0, errors.New("this interval is finer than a millisecond; keep at most three digits after the point")
	case total.Cmp(longestInterval(fields)) > 0:
		return 0, errors.New("this interval is too long; the limits are 9,999 in YEAR and 106,751 in DAY")
	case negative:
		total.Neg(total)
	}
	return total.Num().Int64(), nil
}

func longestInterval(fields []intervalField) *big.Rat {
	if _, yearMonth := intervalFields(fields[0].unit, fields[0].unit); yearMonth {
		return big.NewRat(9999*12+11, 1)
	}
	return big.NewRat(math.MaxInt64/int64(time.Millisecond), 1)
}

func malformedInterval(fields []intervalField) error {
	example, units := fields[0].example, fields[0].unit
	for _, field := range fields[1:] {
		example += field.separator + field.example
		units = fields[0].unit + " TO " + field.unit
	}
	return fmt.Errorf("this length does not fit its unit; write it as in INTERVAL '%s' %s (only seconds take a fraction)",
		example, units)
}
