// Package provision says what a job needs of a cluster, and checks what the cluster has.
//
// Invariants:
//  1. A topic created as Plan says passes Check (TestPlannedTopicsPass).
//  2. No setting that could lose unread frames or live state passes Check (TestCheck).
package provision

import (
	"slices"
	"strconv"

	"aggsvc/internal/config"
	"aggsvc/serde"
	"aggsvc/topology"
)

// ControlTopic names an application's control topic.
func ControlTopic(application string) string { return application + "-control" }

// Plan returns the job's needs.
func Plan(cfg *config.Job, job *topology.Job) Needs {
	topics := topicsOf(job)
	for i := range topics {
		if topics[i].Role != Source {
			topics[i].ReplicationFactor = cfg.Kafka.ReplicationFactor
		}
	}
	return Needs{Topics: topics, ACLs: aclsOf(cfg, job, topics), Subjects: subjectsOf(cfg, job)}
}

// Kafka neither compacts nor deletes the segment that it is writing, so small segments keep a topic small.
const (
	segmentBytes        = 64 << 20
	controlSegmentBytes = 1 << 20
	segmentMillis       = "3600000"
	tombstoneMillis     = "86400000"
	messageBytes        = "1048588" // Kafka's default, stated in case the broker's is less
)

func compacted(segmentBytes int) map[string]string {
	return map[string]string{
		"cleanup.policy": "compact", "delete.retention.ms": tombstoneMillis, "max.message.bytes": messageBytes,
		"segment.bytes": strconv.Itoa(segmentBytes), "segment.ms": segmentMillis,
	}
}

func untilRead() map[string]string {
	return map[string]string{
		"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1", "max.message.bytes": messageBytes,
		"segment.bytes": strconv.Itoa(segmentBytes), "segment.ms": segmentMillis,
	}
}

func forUsers(policy string) map[string]string {
	return map[string]string{"cleanup.policy": policy, "max.message.bytes": messageBytes}
}

// topicsOf lists each topic once. One that the job both writes and reads is listed as written.
func topicsOf(job *topology.Job) []Topic {
	var written []Topic
	for _, query := range job.Queries {
		sink := Topic{Name: query.Sink.Topic, Role: Sink, Partitions: query.Sink.Partitions, Configs: forUsers("delete")}
		if query.Sink.Updating && query.Sink.Key != nil {
			sink.Configs = forUsers("compact")
		}
		if !has(written, sink.Name) {
			written = append(written, sink)
		}
	}
	written = append(written,
		Topic{Name: job.LateTopic(), Role: Late, Partitions: 1, Configs: forUsers("delete")},
		Topic{Name: job.DeadLetterTopic(), Role: DeadLetter, Partitions: 1, Configs: forUsers("delete")})
	for _, stage := range job.Stages() {
		written = append(written,
			Topic{Name: stage.Repartition, Role: Repartition, Partitions: stage.Partitions, Configs: untilRead()},
			Topic{Name: stage.Changelog, Role: Changelog, Partitions: stage.Partitions, Configs: compacted(segmentBytes)})
	}
	written = append(written, Topic{Name: ControlTopic(job.Application), Role: Control, Partitions: 1, Configs: compacted(controlSegmentBytes)})
	var read []Topic
	for _, source := range job.Sources {
		if !has(written, source.Topic) {
			read = append(read, Topic{Name: source.Topic, Role: Source})
		}
	}
	return append(read, written...)
}

func has(topics []Topic, name string) bool {
	return slices.ContainsFunc(topics, func(topic Topic) bool { return topic.Name == name })
}

// aclsOf leaves out Describe on topics and the group, which Read and Write imply.
func aclsOf(cfg *config.Job, job *topology.Job, topics []Topic) []ACL {
	var acls []ACL
	for _, topic := range topics {
		var operations []string
		if topic.Role.Internal() || job.Reads(topic.Name) {
			operations = append(operations, "Read")
		}
		if topic.Role != Source {
			operations = append(operations, "Write", "DescribeConfigs")
			if cfg.Kafka.CreateTopics {
				operations = append(operations, "Create")
			}
		}
		if topic.Role == Repartition {
			operations = append(operations, "Delete") // of records that have been read
		}
		acls = append(acls, ACL{Resource: "topic", Name: topic.Name, Operations: operations})
	}
	return append(acls,
		ACL{Resource: "group", Name: job.Application, Operations: []string{"Read"}},
		ACL{Resource: "transactional-id", Name: job.Application + "-", Prefixed: true, Operations: []string{"Write", "Describe"}})
}

func subjectsOf(cfg *config.Job, job *topology.Job) []Subject {
	var subjects []Subject
	framed := func(format serde.Format, schemaFile string) bool {
		return format.NeedsSchema() && schemaFile == ""
	}
	for _, source := range cfg.Sources {
		if !slices.ContainsFunc(job.Sources, func(s *topology.Source) bool { return s.Name == source.Name }) {
			continue
		}
		if framed(source.Format, source.SchemaFile) {
			subjects = append(subjects, Subject{Name: source.Subject, Access: "read"})
		}
		if framed(source.KeyFormat, source.KeySchemaFile) {
			subjects = append(subjects, Subject{Name: source.Topic + "-key", Access: "read"})
		}
	}
	access := "read"
	if cfg.SchemaRegistry.AutoRegister {
		access = "write"
	}
	for _, writer := range Writers(job) {
		if subject := writer.Subject(); subject != "" {
			subjects = append(subjects, Subject{Name: subject, Access: access})
		}
	}
	return subjects
}

// Writers returns the writers of all sinks' keys and values.
func Writers(job *topology.Job) []*serde.Writer {
	var writers []*serde.Writer
	for _, query := range job.Queries {
		writers = append(writers, query.Sink.Value)
		if query.Sink.Key != nil {
			writers = append(writers, query.Sink.Key)
		}
	}
	return writers
}
