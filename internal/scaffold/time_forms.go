package scaffold

import (
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// timeForm is a way to write a time, for Go and for SQL.
type timeForm struct{ layout, pattern string }

var (
	dateForms  = []timeForm{{"2006/1/2", "yyyy/M/d"}, {"2.1.2006", "d.M.yyyy"}, {"2/1/2006", "d/M/yyyy"}, {"1/2/2006", "M/d/yyyy"}}
	clockForms = []timeForm{{" 15:04:05", " H:mm:ss"}, {" 15:04", " H:mm"}, {}}
)

// onlyTimeForm returns the form that fits every value, unless two do, as for 03/04/2025.
func onlyTimeForm(v *column.Vector) (only timeForm, ok bool) {
	fitting := 0
	for _, date := range dateForms {
		for _, clock := range clockForms {
			if form := (timeForm{date.layout + clock.layout, date.pattern + clock.pattern}); form.fits(v) {
				only, fitting = form, fitting+1
			}
		}
	}
	return only, fitting == 1
}

func (f timeForm) fits(v *column.Vector) bool {
	for row := range v.Len() {
		// Go reads a fraction that the layout lacks, and SQL does not.
		if t, err := time.Parse(f.layout, string(v.Bytes(row))); !v.Nulls[row] && (err != nil || t.Nanosecond() != 0) {
			return false
		}
	}
	return true
}

type epochUnit struct {
	perSecond  float64
	expression string
}

var epochUnits = []epochUnit{
	{1, "TO_TIMESTAMP_LTZ(%s, 0)"}, {1e3, "TO_TIMESTAMP_LTZ(%s, 3)"},
	{1e6, "TO_TIMESTAMP_LTZ(%s / 1000, 3)"}, {1e9, "TO_TIMESTAMP_LTZ(%s / 1000000, 3)"},
}

// epochUnitOf returns the unit that puts the typical value in the years 2001 to 2096.
// Many numbers could be seconds, so those need a name that says so.
func epochUnitOf(name string, v *column.Vector) (epochUnit, bool) {
	var values []float64
	for row := range v.Len() {
		if !v.Nulls[row] {
			values = append(values, numberAt(v, row))
		}
	}
	named := timeName.MatchString(name)
	if len(values) == 0 { // there is only a schema to go by
		return epochUnits[1], named && v.Type.Kind == column.BigInt
	}
	slices.Sort(values)
	for _, unit := range epochUnits {
		if seconds := values[len(values)/2] / unit.perSecond; seconds >= 1e9 && seconds < 4e9 {
			return unit, named || unit.perSecond > 1
		}
	}
	return epochUnit{}, false
}

func numberAt(v *column.Vector, row int) float64 {
	switch {
	case v.Type.Kind.IsFloat():
		return v.Floats[row]
	case v.Type.Kind == column.Decimal:
		return scalar.DecimalToFloat(v.Decimals[row], v.Type.Scale)
	}
	return float64(v.Ints[row])
}
