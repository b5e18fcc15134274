package sql

import "strings"

var (
	// reserved words are never bare names. Flink reserves hundreds more (user,
	// value, count, timestamp), which are names here wherever that is unambiguous.
	reserved = wordSet("SELECT FROM WHERE HAVING UNION INTERSECT EXCEPT JOIN ON AS AND OR NOT " +
		"WHEN THEN ELSE CASE DISTINCT WITH BETWEEN IS IN NULL TRUE FALSE")
	// clauseWords may be column names, but are never an alias without AS.
	clauseWords = wordSet("GROUP ORDER PARTITION LIMIT OFFSET FETCH WINDOW QUALIFY MINUS INNER LEFT RIGHT FULL " +
		"CROSS OUTER NATURAL USING FOR MATCH_RECOGNIZE TABLESAMPLE PIVOT UNPIVOT LATERAL EMIT END " +
		"LIKE ILIKE RLIKE REGEXP SIMILAR OVERLAPS COLLATE INSERT CREATE")
	// commonKeywords are those that a stray word is checked against for a slip.
	commonKeywords = strings.Fields("SELECT FROM WHERE GROUP HAVING JOIN UNION BETWEEN DISTINCT INTERVAL " +
		"DESCRIPTOR PARTITION FILTER METADATA VIRTUAL TABLE")
)

func (p *parser) atReserved() bool {
	return reserved[p.peek().key] || p.at("GROUP", "BY") || p.at("ORDER", "BY")
}

// QuoteName writes a name so that it is read back as that name: in back quotes, unless it is plain.
func QuoteName(name string) string {
	key := upper(name)
	if isWord(name) && !reserved[key] && !clauseWords[key] && !clockNames[key] {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
