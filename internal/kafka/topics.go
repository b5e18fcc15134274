package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic describes a topic that exists.
type Topic struct {
	ID         TopicID
	Partitions int
}

// Topics describes those of the named topics that exist.
func (c *Client) Topics(ctx context.Context, names ...string) (map[string]Topic, error) {
	topics := map[string]Topic{}
	return topics, c.retry(ctx, "describe topics", func() error {
		clear(topics)
		layouts, err := fetchLayouts(ctx, c.kgo, append([]string{}, names...))
		for name, l := range layouts {
			if l.err == nil {
				topics[name] = Topic{l.id, len(l.leaders)}
			} else if !errors.Is(l.err, kerr.UnknownTopicOrPartition) {
				return fmt.Errorf("topic %q: %w", name, l.err)
			}
		}
		return err
	})
}

// TopicNames lists, in order, every topic that the client may see.
func (c *Client) TopicNames(ctx context.Context) (names []string, err error) {
	err = c.retry(ctx, "list topics", func() error {
		layouts, err := fetchLayouts(ctx, c.kgo, nil)
		names = slices.Sorted(maps.Keys(layouts))
		return err
	})
	return names, err
}

// aboutTopics is retry for work on topics that should exist.
func (c *Client) aboutTopics(ctx context.Context, what string, try func() (culprit string, err error)) error {
	var missing absence
	return c.retry(ctx, what, func() error {
		topic, err := try()
		return missing.judge(err, fmt.Sprintf("topic %q", topic))
	})
}

// TopicConfigs returns the settings in force, defaults included, of topics that exist: by topic, then by key.
func (c *Client) TopicConfigs(ctx context.Context, names ...string) (map[string]map[string]string, error) {
	configs := map[string]map[string]string{}
	if len(names) == 0 {
		return configs, nil
	}
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name})
	}
	return configs, c.aboutTopics(ctx, "read topic settings", func() (string, error) {
		response, err := request.RequestWith(ctx, c.kgo)
		if err != nil {
			return "", err
		}
		for _, topic := range response.Resources {
			name := topic.ResourceName
			if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
				return name, needing(err, onTopic("DescribeConfigs", name))
			}
			configs[name] = map[string]string{}
			for _, setting := range topic.Configs {
				configs[name][setting.Name] = orEmpty(setting.Value)
			}
		}
		return "", nil
	})
}

// TopicSpec is a topic to create.
type TopicSpec struct {
	Name              string
	Partitions        int // 0 or -1: the broker's default
	ReplicationFactor int // 0 or -1: the broker's default
	Configs           map[string]string
}

func (s TopicSpec) request() kmsg.CreateTopicsRequestTopic {
	topic := kmsg.CreateTopicsRequestTopic{Topic: s.Name, NumPartitions: -1, ReplicationFactor: -1}
	if s.Partitions > 0 {
		topic.NumPartitions = int32(s.Partitions)
	}
	if s.ReplicationFactor > 0 {
		topic.ReplicationFactor = int16(s.ReplicationFactor)
	}
	for key, value := range s.Configs {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	return topic
}

// CreateTopics creates those that do not exist, and waits until the cluster shows them all.
func (c *Client) CreateTopics(ctx context.Context, specs ...TopicSpec) error {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return c.converge(ctx, "create topics", names, true, func(missing []string) error {
		request := kmsg.NewPtrCreateTopicsRequest()
		for _, name := range missing {
			request.Topics = append(request.Topics, specs[slices.Index(names, name)].request())
		}
		response, err := request.RequestWith(ctx, c.kgo)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			err := withMessage(topic.ErrorCode, topic.ErrorMessage)
			if errors.Is(err, kerr.InvalidReplicationFactor) {
				err = fmt.Errorf("%w; set kafka.replication_factor to at most the number of brokers", err)
			}
			if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
				return fmt.Errorf("topic %q: %w", topic.Topic, needing(err, onTopic("Create", topic.Topic)))
			}
		}
		return nil
	})
}

// DeleteTopics deletes those that exist, and waits until the cluster shows none of them.
func (c *Client) DeleteTopics(ctx context.Context, names ...string) error {
	defer c.kgo.PurgeTopicsFromClient(names...)
	return c.converge(ctx, "delete topics", names, false, func(present []string) error {
		responses, err := c.admin.DeleteTopics(ctx, present...)
		for name, response := range responses {
			if response.Err != nil && !errors.Is(response.Err, kerr.UnknownTopicOrPartition) {
				return fmt.Errorf("topic %q: %w", name, needing(response.Err, onTopic("Delete", name)))
			}
		}
		return needing(err, onTopic("Delete", strings.Join(present, ", ")))
	})
}

// converge calls change with the topics whose existence is not as wanted, until there is none.
func (c *Client) converge(ctx context.Context, what string, names []string, exist bool, change func([]string) error) error {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return c.retry(ctx, what, func() error {
		for changed := false; ; changed = true {
			topics, err := c.Topics(ctx, names...)
			wrong := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return topics[name].Partitions > 0 == exist })
			if err != nil || len(wrong) == 0 {
				return err
			}
			if changed {
				return fmt.Errorf("the cluster does not show the change to %q yet", wrong)
			}
			if err := change(wrong); err != nil {
				return err
			}
		}
	})
}

// Put writes one record outside any transaction. A nil value is a tombstone.
func (c *Client) Put(ctx context.Context, to TopicPartition, key, value []byte) error {
	return c.aboutTopics(ctx, "write to "+to.String(), func() (string, error) {
		// kgo outwaits a context once a record is in flight, so it gets copies and is not waited for.
		record := &kgo.Record{Topic: to.Topic, Partition: to.Partition, Key: slices.Clone(key), Value: slices.Clone(value)}
		done := make(chan error, 1)
		c.kgo.Produce(ctx, record, func(_ *kgo.Record, err error) { done <- err })
		select {
		case <-ctx.Done():
			return to.Topic, ctx.Err()
		case err := <-done:
			if errors.Is(err, kerr.UnknownTopicID) {
				c.kgo.PurgeTopicsFromClient(to.Topic)
			}
			return to.Topic, needing(err, onTopic("Write", to.Topic))
		}
	})
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
