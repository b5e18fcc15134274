package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Offsets holds an offset for each of some partitions.
type Offsets map[TopicPartition]int64

// StartOffsets returns the first offset of every partition of the topics.
func (c *Client) StartOffsets(ctx context.Context, topics ...string) (Offsets, error) {
	return c.listOffsets(ctx, topics, earliestTime, readUncommitted)
}

// EndOffsets returns the high watermark of every partition of the topics.
func (c *Client) EndOffsets(ctx context.Context, topics ...string) (Offsets, error) {
	return c.listOffsets(ctx, topics, latestTime, readUncommitted)
}

// StableOffsets returns the last stable offset of every partition of the topics:
// where its first open transaction starts, or else its end.
func (c *Client) StableOffsets(ctx context.Context, topics ...string) (Offsets, error) {
	return c.listOffsets(ctx, topics, latestTime, readCommitted)
}

// OffsetsAt returns, for every partition of the topics, the first offset stamped at or after a time, or else its end.
func (c *Client) OffsetsAt(ctx context.Context, at time.Time, topics ...string) (Offsets, error) {
	// The ends come first, so that a record that arrives between the two questions is not passed over.
	offsets, err := c.EndOffsets(ctx, topics...)
	if err != nil {
		return nil, err
	}
	found, err := c.listOffsets(ctx, topics, max(at.UnixMilli(), 0), readUncommitted)
	for partition, offset := range found {
		if offset >= 0 {
			offsets[partition] = offset
		}
	}
	return offsets, err
}

// listOffsets counts the partitions anew, where kadm would use a count that may be seconds old.
func (c *Client) listOffsets(ctx context.Context, topics []string, at int64, isolation int8) (Offsets, error) {
	offsets := Offsets{}
	if len(topics) == 0 {
		return offsets, nil
	}
	return offsets, c.aboutTopics(ctx, "list offsets", func() (string, error) {
		layouts, err := fetchLayouts(ctx, c.kgo, topics)
		if err != nil {
			return "", err
		}
		request := kmsg.NewPtrListOffsetsRequest()
		request.ReplicaID, request.IsolationLevel = -1, isolation
		for name, l := range layouts {
			if l.err != nil {
				return name, l.err
			}
			topic := kmsg.ListOffsetsRequestTopic{Topic: name}
			for i := range l.leaders {
				partition := kmsg.NewListOffsetsRequestTopicPartition()
				partition.Partition, partition.Timestamp = int32(i), at
				topic.Partitions = append(topic.Partitions, partition)
			}
			request.Topics = append(request.Topics, topic)
		}
		response, err := request.RequestWith(ctx, c.kgo)
		if err != nil {
			return "", err
		}
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return topic.Topic, needing(err, onTopic("Describe", topic.Topic))
				}
				offsets[TopicPartition{topic.Topic, p.Partition}] = p.Offset
			}
		}
		return "", nil
	})
}

// DeleteRecords deletes what lies before each offset.
func (c *Client) DeleteRecords(ctx context.Context, before Offsets) error {
	if len(before) == 0 {
		return nil
	}
	request := kmsg.NewPtrDeleteRecordsRequest()
	for name, partitions := range byTopic(slices.Collect(maps.Keys(before))) {
		topic := kmsg.DeleteRecordsRequestTopic{Topic: name}
		for _, p := range partitions {
			topic.Partitions = append(topic.Partitions, kmsg.DeleteRecordsRequestTopicPartition{Partition: p, Offset: before[TopicPartition{name, p}]})
		}
		request.Topics = append(request.Topics, topic)
	}
	return c.aboutTopics(ctx, "delete records", func() (string, error) {
		response, err := request.RequestWith(ctx, c.kgo)
		if err != nil {
			return request.Topics[0].Topic, err
		}
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return topic.Topic, needing(err, onTopic("Delete", topic.Topic))
				}
			}
		}
		return "", nil
	})
}
