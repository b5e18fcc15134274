//go:build realkafka && linux

package system

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/engine/report"
	"aggsvc/test/system/rig"
)

const (
	windowsPerRound = 25
	keysPerWindow   = 100
	keyBytes        = 512
)

// churn sends windows whose keys never come again. Each round stays open until the next, so all of it becomes state.
type churn struct {
	*app
	random  *rand.Rand
	want    sums
	windows int64
}

func newChurn(t *testing.T) *churn {
	c := &churn{app: newApp(t, 1), random: rand.New(rand.NewPCG(1, 1)), want: sums{}}
	c.writeJob(fmt.Sprintf(sumsJob, fmt.Sprint(windowsPerRound, "s")) + plainCluster)
	c.finish("--until-end")
	c.alterChangelog("segment.ms=100", "min.cleanable.dirty.ratio=0", "delete.retention.ms=100")
	return c
}

func (c *churn) alterChangelog(settings ...string) {
	var changes []kadm.AlterConfig
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		changes = append(changes, kadm.AlterConfig{Name: key, Value: &value})
	}
	answers, err := c.Admin.AlterTopicConfigs(c.Context(), changes, c.stageTopic("changelog"))
	rig.Check(c, err)
	rig.Check(c, answers[0].Err)
}

// round returns once the process has written the results of the round before. One key in ten passes HAVING.
func (c *churn) round(process *rig.Process) report.Snapshot {
	closing := int64(len(c.want))
	var records []*kgo.Record
	for range windowsPerRound {
		for i := range keysPerWindow {
			var key []byte
			for len(key) < keyBytes {
				key = fmt.Appendf(key, "%016x", c.random.Uint64())
			}
			records = append(records, c.record(c.want.add(event{string(key), int64(max(10-i, 0)), c.windows*1000 + 999})))
		}
		c.windows++
	}
	c.Produce(records...)
	return process.Await(c, "a round's results", func(s report.Snapshot) bool {
		return s.Totals["result-1"].Results == closing && rig.StateBytes(s) > 0
	})
}

// awaitCompaction returns once the broker has left no more than so many bytes of the changelog.
func (c *churn) awaitCompaction(limit int) (left []*kgo.Record, size int) {
	rig.Until(c, func() error {
		c.openTransaction(c.stageTopic("changelog"), 0, 1)() // the broker cleans only segments that a later write has closed
		left, size = c.Read(c.stageTopic("changelog")), 0
		for _, record := range left {
			size += len(record.Key) + len(record.Value)
		}
		return rig.Unless(size <= limit, "the changelog holds %d bytes, want at most %d", size, limit)
	})
	return left, size
}

const roundBytes = windowsPerRound * keysPerWindow * keyBytes

func TestNewKeysForAThousandWindowsStayBounded(t *testing.T) {
	t.Parallel()
	c := newChurn(t)
	process := c.start()
	var status report.Snapshot
	var resident, folder int64
	for c.windows < 1000 {
		status = c.round(process)
		resident, folder = max(resident, c.residentBytes(process)), max(folder, rig.FolderBytes(c.stateDir))
	}
	process.Signal(syscall.SIGTERM)
	process.AwaitExit(t, 0)
	written := status.Totals["result-1"].ChangelogBytes
	if written < 30*roundBytes {
		t.Fatalf("only %d bytes became state", written)
	}
	_, changelog := c.awaitCompaction(2 * roundBytes)
	frames := len(c.Read(c.stageTopic("repartition")))
	t.Logf("of %d bytes of state written: changelog %d, state folder at most %d, resident at most %d, frames left %d",
		written, changelog, folder, resident, frames)
	if frames > 2 || folder > written/3 || resident > 96<<20 {
		t.Error("something grows with the number of windows")
	}
	c.finishFromNothing("--drain")
	rig.Same(t, "results", c.Rows(c.output), c.want.rows())
}

// residentBytes leaves out the pages of the binary itself.
func (a *app) residentBytes(process *rig.Process) int64 {
	proc, err := procfs.NewProc(process.PID())
	rig.Check(a, err)
	status, err := proc.NewStatus()
	rig.Check(a, err)
	if status.RssAnon == 0 {
		a.Fatalf("Linux gives no RssAnon in %+v", status)
	}
	return int64(status.RssAnon)
}

func TestRestoreFromACompactedChangelogThatStartsLate(t *testing.T) {
	t.Parallel()
	c := newChurn(t)
	changelog, process := c.stageTopic("changelog"), c.start()
	for range 6 {
		c.round(process)
	}
	process.Signal(syscall.SIGTERM)
	process.AwaitExit(t, 0)
	left, _ := c.awaitCompaction(3 * roundBytes / 2)
	c.cutBefore(left)
	for partition, start := range c.Starts(changelog) {
		if start == 0 {
			t.Fatalf("partition %d still starts at 0", partition)
		}
	}
	// Both partitions end in an aborted batch for the first restore, and in a commit's marker for the second.
	c.Produce(c.record(c.want.add(event{"one more", 1, c.windows * 1000})))
	c.finishFromNothing("--until-end")
	c.finishFromNothing("--drain")
	rig.Same(t, "results", c.Rows(c.output), c.want.rows())
}

// cutBefore moves the changelog's start up to the first record that compaction has left, as a copy to another cluster may.
func (c *churn) cutBefore(left []*kgo.Record) {
	var firsts kadm.Offsets
	for _, record := range left {
		if _, found := firsts.Lookup(record.Topic, record.Partition); !found {
			firsts.AddOffset(record.Topic, record.Partition, record.Offset, -1)
		}
	}
	c.alterChangelog("cleanup.policy=compact,delete")
	rig.Until(c, func() error {
		answers, err := c.Admin.DeleteRecords(c.Context(), firsts)
		if err != nil {
			return err
		}
		return answers.Error()
	})
	c.alterChangelog("cleanup.policy=compact")
}
