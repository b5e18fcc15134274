package scaffold

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"aggsvc/column"
	"aggsvc/internal/inputfile"
)

// dropUnits leaves out a first row that has no digit, and a word such as EUR above a column of another type.
func (s *Sample) dropUnits() {
	if len(s.Records) < 3 {
		return
	}
	first := gjson.ParseBytes(s.Records[0].Value).Map()
	for _, cell := range first {
		if strings.ContainsAny(cell.Str, "0123456789") {
			return
		}
	}
	if slices.ContainsFunc(inferColumns(s.Records[1:], csvCells), func(c column.Field) bool {
		var cell shape
		cell.see(first[c.Name], 0, csvCells)
		return cell.words > 0 && c.Type.Kind != column.String
	}) {
		s.leftOut.add(s.Records[0].Place, errors.New("it looks like a row of units; delete it, or it will be a dead row"))
		s.Records = s.Records[1:]
	}
}

// typeCells reads NULLs and formatted numbers, now that their columns have types.
func (s *Sample) typeCells() {
	kinds := map[string]column.Kind{}
	for _, c := range s.Columns {
		kinds[c.Name] = c.Type.Kind
	}
	for i, record := range s.Records {
		object := []byte{'{'}
		for name, cell := range gjson.ParseBytes(record.Value).ForEach {
			if len(object) > 1 {
				object = append(object, ',')
			}
			object = inputfile.AppendCell(append(object, name.Raw+":"...), cell.Str, kinds[name.Str])
		}
		s.Records[i].Value = append(object, '}')
	}
}
