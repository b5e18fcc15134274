package system

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/bench/internal/dataset"
	"aggsvc/bench/internal/digest"
	"aggsvc/bench/internal/workload"
	"aggsvc/test/broker"
)

// Lab is the broker and the scratch folder that all systems share.
type Lab struct {
	Seeds []string

	cluster *broker.Cluster
	admin   *kadm.Client
	dir     string
}

// With housekeeping off, the size of a topic's log is the bytes ever written to it, even once records are deleted.
const never = "2000000000"

var brokerProperties = map[string]string{
	"log.initial.task.delay.ms":       never,
	"log.retention.check.interval.ms": never,
	"log.cleaner.backoff.ms":          never,
	"log.index.size.max.bytes":        "10485760",
}

// OpenLab starts the broker on the data in dir.
func OpenLab(ctx context.Context, dir string) (*Lab, error) {
	cluster, err := broker.Start(broker.Options{Dir: dir, Properties: brokerProperties, JVM: []string{"-Xms1g", "-Xmx1g", "-XX:+UseParallelGC"}})
	if err != nil {
		return nil, err
	}
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	lab := &Lab{Seeds: cluster.Addrs(), cluster: cluster, admin: admin, dir: filepath.Join(dir, "runs")}
	if err := errors.Join(lab.deleteTopics(ctx, applicationPrefix), os.RemoveAll(lab.dir)); err != nil {
		return nil, errors.Join(err, lab.Close())
	}
	return lab, nil
}

// Close stops the broker.
func (l *Lab) Close() error {
	l.admin.Close()
	return l.cluster.Close()
}

const applicationPrefix = "run-"

// Run is one execution of a workload. Its application, output topic and folder are its own.
type Run struct {
	workload.Workload
	Application, Output, Dir string

	lab *Lab
}

// NewRun loads the input and creates the output topic. Close the run when done.
func (l *Lab) NewRun(ctx context.Context, w workload.Workload) (*Run, error) {
	application := applicationPrefix + strings.ToLower(rand.Text()[:8])
	run := &Run{Workload: w, Application: application, Output: application + "-output", Dir: filepath.Join(l.dir, application), lab: l}
	policy := "delete"
	if w.Key != nil {
		policy = "compact"
	}
	_, err := l.admin.CreateTopic(ctx, dataset.Partitions, 1, map[string]*string{"cleanup.policy": &policy}, run.Output)
	for _, source := range w.Sources {
		err = errors.Join(err, source.Load(ctx, l.Seeds, run.Topic(source)))
	}
	if err := errors.Join(err, os.MkdirAll(run.Dir, 0o755)); err != nil {
		run.Close()
		return nil, err
	}
	return run, nil
}

// Topic returns the topic of a source. All runs share it, unless it starts empty and is written during the run.
func (r *Run) Topic(source dataset.Source) string {
	if source.Records == 0 {
		return r.Application + "-" + source.Table.Name
	}
	return source.Topic()
}

// Close frees the run's disk space. What it cannot remove, the next OpenLab does.
func (r *Run) Close() {
	_ = r.lab.deleteTopics(context.Background(), r.Application)
	_ = os.RemoveAll(r.Dir)
}

// Inspect completes a sample with the run's output and the bytes through its internal topics.
func (r *Run) Inspect(ctx context.Context, sample *Sample) error {
	dirs, err := r.lab.admin.DescribeBrokerLogDirs(ctx, 0, nil)
	if err != nil {
		return err
	}
	dirs.EachPartition(func(log kadm.DescribedLogDirPartition) {
		switch {
		case !strings.HasPrefix(log.Topic, r.Application):
		case strings.HasSuffix(log.Topic, "-repartition"):
			sample.RepartitionBytes += log.Size
		case strings.HasSuffix(log.Topic, "-changelog"):
			sample.ChangelogBytes += log.Size
		}
	})
	rows := digest.Builder{Updating: r.Key != nil, Doubles: r.Doubles}
	err = rows.ReadTopic(ctx, r.lab.Seeds, r.Output)
	sample.Output = rows.Digest()
	return err
}

func (l *Lab) deleteTopics(ctx context.Context, prefix string) error {
	topics, err := l.admin.ListTopics(ctx)
	if err != nil {
		return err
	}
	var doomed []string
	for name := range topics {
		if strings.HasPrefix(name, prefix) {
			doomed = append(doomed, name)
		}
	}
	_, err = l.admin.DeleteTopics(ctx, doomed...)
	return err
}
