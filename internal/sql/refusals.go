package sql

import "strings"

// refusal is SQL that is known and not supported.
type refusal struct {
	keys    []string
	message string
}

func refused(message string, forms ...string) []refusal {
	refusals := make([]refusal, len(forms))
	for i, form := range forms {
		refusals[i] = refusal{strings.Fields(form), strings.ReplaceAll(message, "%s", strings.TrimSuffix(form, " ("))}
	}
	return refusals
}

// refuse fails if the next tokens start one of the forms.
func (p *parser) refuse(groups [][]refusal) {
	for _, group := range groups {
		for _, form := range group {
			if p.at(form.keys...) {
				p.fail(p.peek(), "%s", form.message)
			}
		}
	}
}

const useTopN = "for the first rows of each window, filter on " +
	"ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ...)"

// unsupported is consulted wherever the grammar is stuck, so these words stay usable as names.
var unsupported = [][]refusal{
	refused("%s is not supported, because a stream has no end to sort or cut; remove it, or "+useTopN,
		"ORDER BY", "LIMIT", "OFFSET", "FETCH"),
	refused("%s is not supported; use a window join with IN or EXISTS", "INTERSECT"),
	refused("%s is not supported; use a window join with NOT EXISTS", "EXCEPT", "MINUS"),
	refused("%s is not supported; use a SESSION window with FILTER aggregates, or an interval join", "MATCH_RECOGNIZE"),
	refused("%s is not supported; put ROW_NUMBER() in a subquery and filter on it with WHERE", "QUALIFY"),
	refused("the WINDOW clause is not supported; write OVER (...) in place, "+
		"or read FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)", "WINDOW"),
	refused("%s JOIN is not supported; name the columns with JOIN ... ON", "NATURAL"),
	refused("%s is not supported; filter with WHERE, for example on MOD(id, 100)", "TABLESAMPLE"),
	refused("%s is not supported; use one aggregate with FILTER (WHERE ...) for each value", "PIVOT"),
	refused("%s is not supported; use UNION ALL", "UNPIVOT"),
	refused("%s is not supported; remove it, and set emit_every on the query for early results", "EMIT"),
	refused("%s is not supported; write LOWER(a) LIKE 'pattern'", "ILIKE", "NOT ILIKE"),
	refused("%s is not an operator; write REGEXP(a, 'pattern')", "RLIKE", "REGEXP", "NOT RLIKE", "NOT REGEXP"),
	refused("%s is not supported; compare the bounds with <= and >=", "OVERLAPS"),
	refused("%s is not supported; compare LOWER(a) to ignore letter case", "COLLATE"),
	refused("%s is not supported; write GROUP BY ROLLUP (...) or CUBE (...)", "WITH ROLLUP", "WITH CUBE"),
	refused("%s is not an operator; write =", "=="),
	refused("%s is not an operator; write AND", "&&"),
	refused("%s is not an operator; write CAST(a AS type)", "::"),
	refused("named arguments work in window table functions only; give these by position", "=>"),
	refused("a hint cannot stand here; put it right after SELECT or after a table's name", hintOpen),
	rowExpansions,
}

var rowExpansions = refused("%s is not supported; read an element with a[1] or m['key'], "+
	"or write each element to the topic as its own record", "LATERAL", "UNNEST (", "CROSS APPLY", "OUTER APPLY")

var unsupportedTables = [][]refusal{rowExpansions}

var unsupportedQueries = [][]refusal{
	refused("%s is not part of a query; keep only the SELECT, and name the output under sink", "INSERT"),
	refused("%s is not part of a query; declare inputs under sources, or convert a script with `aggsvc import`",
		"CREATE", "SET", "EXECUTE"),
	refused("%s is not supported; put the rows on a topic and declare it under sources", "VALUES"),
	refused("%s is not supported; name each step in its own WITH item", "WITH RECURSIVE"),
}

var unsupportedAfterOperand = [][]refusal{
	refused("%s is not supported; set time_zone on the query, or use CONVERT_TZ", "AT TIME ZONE"),
	refused("%s is not supported; use PERCENTILE(a, 0.5), or LISTAGG(a), which orders by event time", "WITHIN GROUP"),
	refused("%s is not supported; remove it, since aggregates always skip NULL", "IGNORE NULLS", "RESPECT NULLS"),
}

var unsupportedComparisons = [][]refusal{
	refused("a comparison with %s is not supported; use IN or EXISTS", "ANY (", "SOME (", "ALL ("),
}

var windowFrames = [][]refusal{
	refused("a window frame (%s) is not supported; aggregate over a HOP or CUMULATE window instead", "ROWS", "RANGE", "GROUPS"),
}

var tableClauses = [][]refusal{
	refused("%s is not a column; write watermark: {column: ts, delay: 5s} on the source", "WATERMARK FOR"),
	refused("%s is not part of a column; write primary_key: [id] on the source", "PRIMARY KEY"),
}
