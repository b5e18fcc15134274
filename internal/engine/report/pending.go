package report

import (
	"aggsvc/topology"
	"aggsvc/windows"
)

// pending is the next result of a stage.
type pending struct {
	last  int64 // the last millisecond of its window
	due   int64 // the watermark that it needs in the sources
	pairs bool  // it is an interval join's, which has no window
}

// pendingIn is due at windows.Forever when the stage's tasks hold nothing.
func pendingIn(stage *topology.Stage, tasks []Task) pending {
	p := pending{last: windows.Forever}
	for _, task := range tasks {
		p.last = min(p.last, task.progress().NextDue)
	}
	join, isJoin := stage.Operator.(*topology.Join)
	p.due, p.pairs = windows.Add(p.last, trailing(stage)), isJoin && join.Span() > 0
	return p
}

// trailing is how far a stage's watermark is kept behind that of the sources, as it is after an interval join.
func trailing(stage *topology.Stage) (millis int64) {
	for _, input := range stage.Inputs {
		lag := input.Exchange.Lag
		if input.Stage != nil {
			lag += trailing(input.Stage)
		}
		millis = max(millis, lag)
	}
	return millis
}
