package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aggsvc/internal/config"
	"aggsvc/internal/inputfile"
	"aggsvc/internal/kafka"
	"aggsvc/internal/scaffold"
	"aggsvc/internal/suggest"
	"aggsvc/serde"
)

type initFlags struct {
	topic, subject, file, schemaFile string
	application, output              string
}

func (a *app) initCommand() *cobra.Command {
	var flags initFlags
	command := &cobra.Command{
		Use: "init (--topic NAME | --subject NAME | --file FILE)", Short: "Write a first job from a topic, a registry subject or a file", Args: noArguments,
		Long: "Sample some records, and write a job with their columns, the likely event time and a first query.\n" +
			"Variables such as AGGSVC_KAFKA__SASL__PASSWORD give any other connection setting. Secrets are not written.",
		Example: "  aggsvc init --brokers localhost:9092 --topic orders\n  aggsvc init --file orders.csv",
	}
	command.Flags().StringVar(&flags.topic, "topic", "", "the `NAME` of the topic to sample; with --file, of the topic that the job will read")
	command.Flags().StringVar(&flags.subject, "subject", "", "the `NAME` of a registry subject to take the columns from")
	command.Flags().StringVar(&flags.file, "file", "", "the `FILE` to sample: JSON, CSV or Avro; - is standard input")
	command.Flags().StringVar(&flags.schemaFile, "schema-file", "", "the .avsc or .proto `FILE` of a topic that uses no registry")
	command.Flags().StringVar(&flags.application, "application", "", "the job's `NAME` (default <topic>-stats)")
	command.Flags().StringVarP(&flags.output, "output", "o", "job.yaml", "the new `FILE` to write; - is standard output")
	addConnectionFlags(command)
	command.MarkFlagsMutuallyExclusive("file", "subject", "schema-file")
	command.RunE = func(command *cobra.Command, _ []string) error {
		variables, err := connectionVariables(command)
		if err != nil {
			return err
		}
		return a.writeFirstJob(command.Context(), flags, variables)
	}
	return command
}

func (a *app) writeFirstJob(ctx context.Context, flags initFlags, variables map[string]string) error {
	if flags.topic+flags.subject+flags.file == "" {
		return usagef("say what to sample: --topic NAME with --brokers HOST:PORT, --subject NAME with --registry URL, or --file FILE")
	}
	if _, err := os.Lstat(flags.output); err == nil && flags.output != standardStream {
		return existsError(flags.output)
	}
	connection, err := parseConnection(variables)
	if err != nil {
		return err
	}
	options := scaffold.Options{Application: flags.application, Topic: flags.topicName(), Connection: variables, Now: time.Now()}
	registry, err := openRegistry(connection.SchemaRegistry)
	if err != nil {
		return usagef("the schema registry's settings: %w", err)
	}
	defer registry.Close()
	sample, err := a.sample(ctx, flags, connection.Kafka, registry)
	if err != nil {
		return err
	}
	draft, err := scaffold.Write(ctx, sample, options)
	if err != nil {
		return err
	}
	if err := a.checkDraft(ctx, draft, variables); err != nil {
		return err
	}
	if err := a.writeNew(flags.output, draft.YAML); err != nil || flags.output == standardStream {
		return err
	}
	a.notef("Wrote %s: %s.", flags.output, draft.Summary)
	a.notef("Next: aggsvc %s", flags.nextCommand(draft))
	return nil
}

var notInTopics = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func (f initFlags) topicName() string {
	stem, _, _ := strings.Cut(filepath.Base(f.file), ".")
	return cmp.Or(f.topic, strings.TrimSuffix(f.subject, "-value"), strings.Trim(notInTopics.ReplaceAllString(stem, "-"), "-"), "events")
}

func (f initFlags) nextCommand(draft *scaffold.Draft) string {
	if f.file != "" {
		return shellWords("try", "-c", f.output, "--input", draft.Source+"="+f.file)
	}
	return shellWords("run", "-c", f.output)
}

func (a *app) sample(ctx context.Context, flags initFlags, cluster config.Kafka, registry *serde.Registry) (sample *scaffold.Sample, err error) {
	what := "topic " + flags.topic
	switch {
	case flags.file != "":
		return a.sampleFile(ctx, flags.file)
	case flags.subject != "" && registry == nil:
		return nil, usagef("--subject needs the schema registry; add --registry URL")
	case flags.subject != "":
		sample, what = &scaffold.Sample{}, "subject "+flags.subject
	default:
		if sample, err = sampleTopic(ctx, cluster, flags.topic); err != nil {
			return nil, err
		}
	}
	known := serde.ReaderConfig{Registry: registry, Subject: cmp.Or(flags.subject, flags.topic+"-value")}
	if flags.schemaFile != "" {
		if known.Format = serde.Avro; filepath.Ext(flags.schemaFile) == ".proto" {
			known.Format = serde.Protobuf
		}
		if known.SchemaFile, err = filepath.Abs(flags.schemaFile); err != nil {
			return nil, err
		}
	}
	if err := sample.Describe(ctx, known); err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	return sample, nil
}

func (a *app) sampleFile(ctx context.Context, path string) (*scaffold.Sample, error) {
	in, err := a.open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer in.close()
	file, err := inputfile.Open(in.name, in, inputfile.Options{})
	if err != nil {
		return nil, err
	}
	return scaffold.SampleFile(file)
}

func sampleTopic(ctx context.Context, cluster config.Kafka, topic string) (*scaffold.Sample, error) {
	if len(cluster.Brokers) == 0 {
		return nil, usagef("--topic needs the cluster; add --brokers HOST:PORT")
	}
	client, err := kafka.Connect(ctx, cluster, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	names, err := client.TopicNames(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, topic) {
		return nil, usagef("--topic: the cluster shows no topic %q; create it and write some records, or correct the name%s", topic, suggest.TopicHint(topic, names))
	}
	return scaffold.SampleTopic(ctx, client, topic)
}

// checkDraft plans the job, so that none is written that cannot run.
func (a *app) checkDraft(ctx context.Context, draft *scaffold.Draft, variables map[string]string) error {
	cfg, err := config.ParseWithEnv("the new job", draft.YAML, environOf(variables))
	if err != nil {
		return err
	}
	j, err := planJob(ctx, cfg, a.extensions)
	if err == nil {
		j.close()
	}
	return err
}
