package trial

import "slices"

// lineIndex gives the line of each row. It keeps runs of evenly spaced rows, so most files need one entry.
type lineIndex struct {
	runs []lineRun
	rows int
}

type lineRun struct{ row, line, step int }

func (r lineRun) lineOf(row int) int { return r.line + (row-r.row)*r.step }

func (x *lineIndex) add(line int) {
	switch last := len(x.runs) - 1; {
	case last >= 0 && x.runs[last].row == x.rows-1:
		x.runs[last].step = line - x.runs[last].line
	case last < 0 || x.runs[last].lineOf(x.rows) != line:
		x.runs = append(x.runs, lineRun{row: x.rows, line: line})
	}
	x.rows++
}

func (x *lineIndex) of(row int) int {
	after, _ := slices.BinarySearchFunc(x.runs, row+1, func(run lineRun, row int) int { return run.row - row })
	return x.runs[after-1].lineOf(row)
}
