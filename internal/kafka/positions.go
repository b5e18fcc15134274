package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Committed is a group's position in a partition.
type Committed struct {
	Offset   int64  // the next to read
	Metadata string // valid UTF-8; brokers take 4,096 bytes by default
}

// Commits holds a group's position in each of some partitions.
type Commits map[TopicPartition]Committed

// StableCommits returns a group's positions in the given partitions, once no open transaction holds one of them.
// A partition without a position is left out. Call it before taking a partition over.
func (c *Client) StableCommits(ctx context.Context, group string, partitions []TopicPartition) (Commits, error) {
	if len(partitions) == 0 {
		return Commits{}, nil
	}
	var topics []kmsg.OffsetFetchRequestGroupTopic
	for topic, numbers := range byTopic(partitions) {
		topics = append(topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic, Partitions: numbers})
	}
	return c.fetchCommits(ctx, group, topics, true)
}

// LatestCommits returns all of a group's positions, without waiting for open transactions.
func (c *Client) LatestCommits(ctx context.Context, group string) (Commits, error) {
	return c.fetchCommits(ctx, group, nil, false)
}

func (c *Client) fetchCommits(ctx context.Context, group string, topics []kmsg.OffsetFetchRequestGroupTopic, stable bool) (Commits, error) {
	asked := kmsg.NewOffsetFetchRequestGroup()
	asked.Group, asked.Topics = group, topics
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Groups, request.RequireStable = []kmsg.OffsetFetchRequestGroup{asked}, stable
	commits := Commits{}
	return commits, c.retry(ctx, "read committed offsets", func() error {
		clear(commits)
		response, err := request.RequestWith(ctx, c.kgo)
		if err == nil && len(response.Groups) != 1 {
			err = errUnanswered
		}
		if err == nil {
			err = commits.add(response.Groups[0])
		}
		return needing(err, onGroup("Describe", group))
	})
}

func (commits Commits) add(answer kmsg.OffsetFetchResponseGroup) error {
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil && !isAny(err, kerr.GroupIDNotFound) {
		return err
	}
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return needing(err, onTopic("Describe", topic.Topic))
			}
			if p.Offset >= 0 {
				commits[TopicPartition{topic.Topic, p.Partition}] = Committed{p.Offset, orEmpty(p.Metadata)}
			}
		}
	}
	return nil
}

func (c *Committer) commitPositions(ctx context.Context, generation *Generation, positions Commits) error {
	if len(positions) == 0 {
		return nil
	}
	rights := []right{onGroup("Read", generation.Group), onTransactionalID(c.id)}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.ProducerID, add.ProducerEpoch, add.Group = c.id, c.producer.id, c.producer.epoch, generation.Group
	err := c.client.persist(ctx, "add offsets to a transaction", func() error {
		response, err := add.RequestWith(ctx, c.kgo)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		return needing(err, rights...)
	})
	if err != nil {
		return err
	}
	request := c.positionsRequest(generation, positions)
	var missing absence
	return c.client.persist(ctx, "commit offsets", func() error {
		response, err := request.RequestWith(ctx, c.kgo)
		if err != nil {
			return needing(err, rights...)
		}
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); errors.Is(err, kerr.OffsetMetadataTooLarge) {
					size := len(positions[TopicPartition{topic.Topic, p.Partition}].Metadata)
					return fatalf("the broker refuses %d bytes of metadata with an offset of topic %q; raise its offset.metadata.max.bytes", size, topic.Topic)
				} else if err != nil {
					return missing.judge(needing(err, append(rights, onTopic("Read", topic.Topic))...), fmt.Sprintf("topic %q", topic.Topic))
				}
			}
		}
		return nil
	})
}

func (c *Committer) positionsRequest(generation *Generation, positions Commits) *kmsg.TxnOffsetCommitRequest {
	request := kmsg.NewPtrTxnOffsetCommitRequest()
	request.TransactionalID, request.ProducerID, request.ProducerEpoch = c.id, c.producer.id, c.producer.epoch
	request.Group, request.Generation = generation.Group, generation.Number
	request.MemberID, request.InstanceID = generation.MemberID, orNil(generation.InstanceID)
	for name, numbers := range byTopic(slices.Collect(maps.Keys(positions))) {
		topic := kmsg.TxnOffsetCommitRequestTopic{Topic: name}
		for _, number := range numbers {
			position := positions[TopicPartition{name, number}]
			topic.Partitions = append(topic.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{
				Partition: number, Offset: position.Offset, LeaderEpoch: -1, Metadata: &position.Metadata,
			})
		}
		request.Topics = append(request.Topics, topic)
	}
	return request
}
