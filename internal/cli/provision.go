package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"aggsvc/internal/config"
	"aggsvc/internal/engine/provision"
)

// provisionScript words a job's needs as commands for Kafka's own tools, with the rest in comments.
func provisionScript(cfg *config.Job, needs provision.Needs, principal string) string {
	var s strings.Builder
	comment := func(format string, args ...any) { s.WriteString("# " + printable(fmt.Sprintf(format, args...)) + "\n") }
	command := func(tool string, words []string) {
		fmt.Fprintf(&s, "%s --bootstrap-server \"$BROKERS\" %s \"$@\"\n", tool, shellWords(words...))
	}
	s.WriteString("#!/bin/sh\n")
	comment("What application %s needs. Arguments, such as --command-config admin.properties, go to every command.", cfg.Application)
	fmt.Fprintf(&s, "set -e\nBROKERS=%s\n\n", shellWords(cmp.Or(strings.Join(cfg.Kafka.Brokers, ","), "localhost:9092")))
	for _, topic := range needs.Topics {
		if topic.Role == provision.Source {
			comment("source topic %s must exist", topic.Name)
			continue
		}
		comment("%s topic", topic.Role)
		command("kafka-topics.sh", topicArguments(topic))
	}
	principal = cmp.Or(principal, "User:"+cmp.Or(cfg.Kafka.SASL.Username, cfg.Application))
	s.WriteString("\n")
	comment("ACLs of %s; name another with --principal", principal)
	for _, acl := range needs.ACLs {
		command("kafka-acls.sh", aclArguments(acl, principal))
	}
	for i, subject := range needs.Subjects {
		if i == 0 {
			s.WriteString("\n")
		}
		comment("schema registry subject %s: %s", subject.Name, subject.Access)
	}
	return s.String()
}

func topicArguments(topic provision.Topic) []string {
	words := []string{"--create", "--if-not-exists", "--topic", topic.Name}
	if topic.Partitions > 0 {
		words = append(words, "--partitions", strconv.Itoa(topic.Partitions))
	}
	if topic.ReplicationFactor > 0 {
		words = append(words, "--replication-factor", strconv.Itoa(topic.ReplicationFactor))
	}
	for _, key := range slices.Sorted(maps.Keys(topic.Configs)) {
		words = append(words, "--config", key+"="+topic.Configs[key])
	}
	return words
}

func aclArguments(acl provision.ACL, principal string) []string {
	words := []string{"--add", "--allow-principal", principal, "--" + acl.Resource, acl.Name}
	if acl.Prefixed {
		words = append(words, "--resource-pattern-type", "prefixed")
	}
	for _, operation := range acl.Operations {
		words = append(words, "--operation", operation)
	}
	return words
}
