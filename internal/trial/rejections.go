package trial

import (
	"context"
	"strconv"

	"aggsvc/topology"
)

// Rejection is a late or dead row.
type Rejection struct {
	Place  string // the file and line; empty for a result row
	Reason string
	Row    []byte // valid during the call that is given it
}

// Rejections gives the records of the job's late or dead-letter topic.
func (t *Trial) Rejections(ctx context.Context, topic string, visit func(Rejection) error) error {
	headers := map[string]string{}
	return t.read(ctx, topic, func(record *topology.Record) error {
		clear(headers)
		topology.EachHeader(record.Headers, func(key, value []byte) { headers[string(key)] = string(value) })
		return visit(Rejection{Place: t.placeOf(headers), Reason: headers[topology.HeaderReason], Row: record.Value})
	})
}

// placeOf returns the file and line that a rejection's headers point to, or "" if it came from no file.
func (t *Trial) placeOf(headers map[string]string) string {
	partition, partitionErr := strconv.Atoi(headers[topology.HeaderPartition])
	offset, offsetErr := strconv.Atoi(headers[topology.HeaderOffset])
	if in := t.inputs[headers[topology.HeaderTopic]]; in != nil && partitionErr == nil && offsetErr == nil {
		return in.place(partition, offset)
	}
	return ""
}
