package web

import (
	"slices"

	"aggsvc/internal/explain"
	"aggsvc/topology"
)

// outline is the job as the page draws it.
type outline struct {
	Application string         `json:"application"`
	Nodes       []*node        `json:"nodes"` // each after its inputs
	Queries     []queryOutline `json:"queries"`
}

// node is a source, a stage, or a query's sink.
type node struct {
	ID     string   `json:"id"` // "<kind>/<name>"
	Kind   string   `json:"kind"`
	Name   string   `json:"name"`
	Detail string   `json:"detail"`
	Inputs []string `json:"inputs"`
	Tables []string `json:"tables"` // looked up on the way here
}

type queryOutline struct {
	Name     string          `json:"name"`
	Topic    string          `json:"topic"`
	Updating bool            `json:"updating"`
	Columns  []columnOutline `json:"columns"`
}

type columnOutline struct {
	Name    string `json:"name"`
	Key     bool   `json:"key"`
	Numeric bool   `json:"numeric"`
	Time    bool   `json:"time"`
}

func outlineOf(job *topology.Job) outline {
	o := outline{Application: job.Application}
	for _, source := range job.Sources {
		o.Nodes = append(o.Nodes, newNode("source", source.Name, explain.Source(source)))
	}
	for _, query := range job.Queries {
		o.Nodes = append(o.Nodes, nodesOf(query)...)
		o.Queries = append(o.Queries, queryOutline{query.Name, query.Sink.Topic, query.Sink.Updating, columnsOf(query.Sink)})
	}
	return o
}

func newNode(kind, name, detail string) *node {
	return &node{ID: kind + "/" + name, Kind: kind, Name: name, Detail: detail, Inputs: []string{}, Tables: []string{}}
}

// nodesOf returns a query's stages and then its sink.
func nodesOf(query *topology.Query) (nodes []*node) {
	for _, stage := range query.Stages {
		nodes = append(nodes, newNode("stage", stage.Name, explain.Operator(stage.Operator)))
	}
	sink := newNode("sink", query.Name, explain.Sink(query.Sink))
	eachEnd := func(first topology.Step, visit func(*node)) {
		topology.Walk(first, func(step topology.Step) {
			switch step := step.(type) {
			case *topology.Exchange:
				visit(nodes[slices.Index(query.Stages, step.To)])
			case *topology.Sink:
				visit(sink)
			}
		})
	}
	connect := func(sender string, first topology.Step) {
		eachEnd(first, func(n *node) { n.Inputs = including(n.Inputs, sender) })
		topology.Walk(first, func(step topology.Step) {
			if lookup, isLookup := step.(*topology.Lookup); isLookup {
				eachEnd(lookup, func(n *node) { n.Tables = including(n.Tables, "source/"+lookup.Table.Name) })
			}
		})
	}
	for _, input := range query.Inputs {
		connect("source/"+input.Source.Name, input.Steps)
	}
	for _, stage := range query.Stages {
		connect("stage/"+stage.Name, stage.Steps)
	}
	return append(nodes, sink)
}

func including(ids []string, id string) []string {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

func columnsOf(sink *topology.Sink) (columns []columnOutline) {
	for i, field := range sink.Fields {
		kind := field.Type.Kind
		columns = append(columns, columnOutline{field.Name, slices.Contains(sink.KeyColumns, i), kind.IsNumeric(), kind.IsTimestamp()})
	}
	return columns
}
