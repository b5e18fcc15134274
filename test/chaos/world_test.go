//go:build realkafka && linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"aggsvc/internal/engine/report"
	"aggsvc/test/broker"
	"aggsvc/test/system/rig"
)

const sessionTimeout = 3 * time.Second

// world is a Kafka cluster, and the pods that run the job.
type world struct {
	*testing.T
	random          *rand.Rand
	cluster         *broker.Cluster
	proxy           *proxy // only in front of a lone broker
	kafka           *rig.Kafka
	binary, jobFile string

	pods     []*pod
	podsMade int
	statuses map[*pod]report.Snapshot // as of the last settle
	fault    atomic.Pointer[fault]    // the latest
}

// newWorld returns a world with input topics and a job, but no pod yet.
func newWorld(t *testing.T, options broker.Options) *world {
	binary, err := rig.Build(t.TempDir())
	rig.Check(t, err)
	w := &world{T: t, random: rand.New(rand.NewPCG(*seed, 2)), binary: binary, jobFile: filepath.Join(t.ArtifactDir(), "job.yaml")}
	w.fault.Store(&fault{name: "the start"})
	w.cluster = broker.StartForTest(t, options)
	t.Cleanup(w.expectEveryMarker)
	w.kafka = rig.Connect(t, w.cluster.Addrs())
	for topic, count := range partitions {
		w.kafka.CreateTopic(topic, count, nil)
	}
	rig.Check(t, os.WriteFile(w.jobFile, fmt.Appendf(nil, jobText, strings.Join(w.kafka.Brokers, ", "), sessionTimeout), 0o600))
	return w
}

// endure runs two pods under load through the faults, and then checks all that they wrote.
func (w *world) endure(planned []fault) {
	stopLoad := startLoad(w.Context(), w.kafka.Client, *seed)
	w.scaleTo(2)
	for i, f := range planned {
		began := time.Now()
		w.fault.Store(&f)
		f.cause(w)
		w.settle()
		w.Logf("fault %d, %s: %v", i+1, f.name, time.Since(began).Round(100*time.Millisecond))
	}
	sent, err := stopLoad()
	rig.Check(w, err)
	w.drain()
	w.compare(sent)
}

// expectEveryMarker tells a fault of Kafka's from one of aggsvc's.
func (w *world) expectEveryMarker() {
	for _, node := range w.cluster.Nodes {
		skipped, err := node.SkippedMarkers()
		rig.Check(w, err)
		if len(skipped) > 0 {
			w.Errorf("broker %d left out markers, so the job may stall or be wrong whatever aggsvc does:\n%s", node.ID, strings.Join(skipped, ""))
		}
	}
}

// newPod returns a pod with an empty state folder. It is not yet started.
func (w *world) newPod() *pod {
	w.podsMade++
	p := &pod{stateDir: filepath.Join(w.TempDir(), fmt.Sprint("pod", w.podsMade)), exited: w.noteExit, failed: w.Error}
	p.launch = func() (*rig.Process, error) { return rig.Run(w.binary, w.jobFile, p.stateDir) }
	w.Cleanup(func() {
		if p.process() != nil {
			p.stop(syscall.SIGKILL)
		}
	})
	w.pods = append(w.pods, p)
	return p
}

func (w *world) noteExit(process *rig.Process) {
	f, why := w.fault.Load(), process.LastWords()
	w.Logf("  an instance ended by itself (%v): %s", process.Wait(), why)
	if !f.breaksDisk || process.Wait().ExitCode() != 1 || !strings.Contains(why, "nothing is lost") {
		w.Errorf("%s is no reason to end so:\n%s", f.name, process.Log())
	}
}

func (w *world) forget(p *pod) {
	w.pods = slices.DeleteFunc(w.pods, func(other *pod) bool { return other == p })
}

// terminate stops an instance as a deploy would.
func (w *world) terminate(p *pod) { p.stop(syscall.SIGTERM).AwaitExit(w, 0) }

func (w *world) scaleTo(count int) {
	for len(w.pods) < count {
		w.newPod().start()
	}
	for len(w.pods) > count {
		leaver := w.anyPod()
		w.terminate(leaver)
		w.forget(leaver)
	}
	w.settle()
}

func (w *world) anyPod() *pod { return w.pods[w.random.IntN(len(w.pods))] }

// settle waits until the pods, and no others, share the tasks, and each holds state and has been seen to commit
// new input to it. Every fault starts from there, so it hits live work.
func (w *world) settle() {
	w.Helper()
	w.statuses = map[*pod]report.Snapshot{}
	first := map[*rig.Process]int64{}
	rig.Until(w, func() (waiting error) {
		for _, p := range w.pods {
			process := p.process()
			status, err := process.Status()
			if err != nil {
				return err
			}
			if !status.Ready || status.Members != len(w.pods) || rig.StateBytes(status) == 0 {
				return fmt.Errorf("after %s, an instance is %s among %d members, with %d bytes of state:\n%s",
					w.fault.Load().name, status.State, status.Members, rig.StateBytes(status), process.Log())
			}
			if _, seen := first[process]; !seen {
				first[process] = stateWrites(status)
			}
			if w.statuses[p] = status; stateWrites(status) == first[process] {
				waiting = fmt.Errorf("after %s, an instance commits no state:\n%s", w.fault.Load().name, process.Log())
			}
		}
		return waiting
	})
}

func stateWrites(status report.Snapshot) (total int64) {
	for _, totals := range status.Totals {
		total += totals.StateWrites
	}
	return total
}

// drain stops the pods, and closes every window from the state that one of them leaves.
func (w *world) drain() {
	for _, p := range w.pods {
		w.terminate(p)
	}
	process, err := rig.Run(w.binary, w.jobFile, w.pods[0].stateDir, "--drain")
	rig.Check(w, err)
	defer process.Kill()
	process.AwaitExit(w, 0)
}
