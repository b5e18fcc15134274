//go:build realkafka && linux

package system

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/test/broker"
	"aggsvc/test/system/rig"
)

// app is one test's application.
type app struct {
	*testing.T
	*rig.Kafka
	name, input, output string
	jobFile, stateDir   string
}

// newApp creates the input topic, which retention leaves alone.
func newApp(t *testing.T, partitions int) *app {
	name := broker.UniqueName(t)
	a := &app{
		T: t, Kafka: rig.Connect(t, cluster.Addrs()), name: name, input: name + "-input", output: name + "-result",
		jobFile: filepath.Join(t.ArtifactDir(), "job.yaml"), stateDir: filepath.Join(t.TempDir(), "state"),
	}
	a.CreateTopic(a.input, partitions, map[string]string{"retention.ms": "-1"})
	return a
}

// writeJob saves a job, in which $APP, $INPUT and $BROKERS stand for this application's.
func (a *app) writeJob(text string) {
	text = strings.NewReplacer("$APP", a.name, "$INPUT", a.input, "$BROKERS", a.Brokers[0]).Replace(text)
	rig.Check(a, os.WriteFile(a.jobFile, []byte(text), 0o600))
}

func (a *app) startOn(stateDir string, flags ...string) *rig.Process {
	process, err := rig.Run(binary, a.jobFile, stateDir, flags...)
	rig.Check(a, err)
	a.Cleanup(process.Kill)
	return process
}

func (a *app) start(flags ...string) *rig.Process { return a.startOn(a.stateDir, flags...) }

// finish runs a bounded run to its end.
func (a *app) finish(flag string) *rig.Process {
	a.Helper()
	process := a.start(flag)
	process.AwaitExit(a, 0)
	return process
}

// finishFromNothing runs a bounded run that has to rebuild its state from Kafka.
func (a *app) finishFromNothing(flag string) {
	a.Helper()
	rig.Check(a, os.RemoveAll(a.stateDir))
	if log := a.finish(flag).Log(); !strings.Contains(log, "read the changelog") {
		a.Errorf("nothing was restored:\n%s", log)
	}
}

func (a *app) stageTopic(role string) string { return a.name + "-result-1-" + role }

// openTransaction leaves a record that aggsvc cannot read, uncommitted, in each of the partitions.
func (a *app) openTransaction(topic string, partitions ...int32) (abort func()) {
	producer, err := kgo.NewClient(kgo.SeedBrokers(a.Brokers...), kgo.TransactionalID("other-"+a.name),
		kgo.TransactionTimeout(rig.Patience), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	rig.Check(a, err)
	a.Cleanup(producer.Close)
	rig.Check(a, producer.BeginTransaction())
	for _, partition := range partitions {
		record := &kgo.Record{Topic: topic, Partition: partition, Key: []byte("?"), Value: []byte("?")}
		rig.Check(a, producer.ProduceSync(a.Context(), record).FirstErr())
	}
	return func() { rig.Check(a, producer.EndTransaction(a.Context(), kgo.TryAbort)) }
}

const plainCluster = "kafka: {brokers: [$BROKERS]}\n"
