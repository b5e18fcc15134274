package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"aggsvc/column"
	"aggsvc/internal/sql"
)

func (d *drafter) query() string {
	keys, sum := "window_start, window_end", ""
	if key := d.groupColumn(); key != "" {
		keys += ", " + sql.QuoteName(key)
	}
	if measure := d.measureColumn(); measure != "" {
		sum = fmt.Sprintf(", SUM(%s) AS %s", sql.QuoteName(measure), sql.QuoteName(d.freeName("total_"+measure)))
	}
	return fmt.Sprintf("SELECT %s, COUNT(*) AS %s%s\nFROM TUMBLE(TABLE %s, DESCRIPTOR(%s), INTERVAL '1' %s)\nGROUP BY %[1]s\n",
		keys, d.freeName("records"), sum, d.source, sql.QuoteName(d.timeColumn), d.clock.windowUnit())
}

// groupColumn returns the first text column whose few values repeat.
func (d *drafter) groupColumn() string {
	const mostGroups = 50
	for i, field := range d.sample.Columns {
		if field.Type.Kind != column.String || strings.HasPrefix(field.Name, "window_") {
			continue
		}
		v, values := d.decoded.columns[i], map[string]bool{}
		for row := range v.Len() {
			values[string(v.Bytes(row))] = true
		}
		if v.Len() == 0 && !idName.MatchString(field.Name) || len(values) > 1 && len(values) <= min(mostGroups, v.Len()-1) {
			return field.Name
		}
	}
	return ""
}

var measureName = regexp.MustCompile(`(?i)amount|total|revenue|price|cost|value|quantity|bytes|count`)

// measureColumn returns a number that it makes sense to add up.
func (d *drafter) measureColumn() (name string) {
	for _, field := range d.sample.Columns {
		if !field.Type.Kind.IsNumeric() || idName.MatchString(field.Name) || timeName.MatchString(field.Name) || field.Name == d.clock.name {
			continue
		}
		if measureName.MatchString(field.Name) {
			return field.Name
		}
		name = cmp.Or(name, field.Name)
	}
	return name
}
