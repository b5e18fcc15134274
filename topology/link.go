package topology

import "fmt"

// Link names the stages and their topics, and finds each stage's inputs.
// The planner calls it once, last.
func (j *Job) Link() {
	for _, query := range j.Queries {
		for i, stage := range query.Stages {
			stage.Query = query
			stage.Name = fmt.Sprintf("%s-%d", query.Name, i+1)
			stage.Repartition = fmt.Sprintf("%s-%s-repartition", j.Application, stage.Name)
			stage.Changelog = fmt.Sprintf("%s-%s-changelog", j.Application, stage.Name)
		}
		for _, input := range query.Inputs {
			linkExchanges(input.Steps, StageInput{Source: input.Source})
		}
		for _, stage := range query.Stages {
			linkExchanges(stage.Steps, StageInput{Stage: stage})
		}
	}
}

func linkExchanges(first Step, from StageInput) {
	Walk(first, func(step Step) {
		if exchange, ok := step.(*Exchange); ok {
			from.Exchange = exchange
			exchange.To.Inputs = append(exchange.To.Inputs, from)
		}
	})
}

// Walk visits each step that rows can reach from first, once, depth first.
func Walk(first Step, visit func(Step)) {
	seen := map[Step]bool{}
	var walk func(Step)
	walk = func(step Step) {
		if seen[step] {
			return
		}
		seen[step] = true
		visit(step)
		for _, next := range step.Successors() {
			walk(next)
		}
	}
	walk(first)
}

// TablesOf returns the tables in which rows that take the first step are looked up.
func TablesOf(first Step) (tables []*Source) {
	Walk(first, func(step Step) {
		if lookup, ok := step.(*Lookup); ok {
			tables = append(tables, lookup.Table)
		}
	})
	return tables
}

// Stages returns the stages of all queries.
func (j *Job) Stages() []*Stage {
	var stages []*Stage
	for _, query := range j.Queries {
		stages = append(stages, query.Stages...)
	}
	return stages
}
