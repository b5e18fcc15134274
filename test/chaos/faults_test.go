//go:build realkafka && linux

package chaos

import (
	"cmp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/test/system/rig"
)

// fault starts from two settled pods, and leaves two.
type fault struct {
	name       string
	cause      func(*world)
	breaksDisk bool // so an instance may exit
	racy       bool // its effect depends on the moment, so a long run has more of it
}

var faults = []fault{
	{name: "SIGKILL and restart", cause: (*world).killAndRestart, racy: true},
	{name: "SIGKILL with no return", cause: (*world).killForGood},
	{name: "SIGSTOP past the session timeout", cause: (*world).freeze, racy: true},
	{name: "scaling 1, 4, 2", cause: func(w *world) { w.scaleTo(1); w.scaleTo(4); w.scaleTo(2) }},
	{name: "broker killed and restarted", cause: (*world).restartBroker},
	{name: "commit with an unknown outcome", cause: (*world).loseCommitAnswer, racy: true},
	{name: "commit request repeated in a later transaction", cause: (*world).repeatCommitRequest, racy: true},
	{name: "state folder deleted while stopped", cause: (*world).deleteWhileStopped},
	{name: "state folder deleted while running", cause: (*world).deleteWhileRunning, breaksDisk: true},
	{name: "sstables corrupted while stopped", cause: func(w *world) { w.corruptWhileStopped(sstables) }},
	{name: "manifest corrupted while stopped", cause: func(w *world) { w.corruptWhileStopped(manifests) }},
	{name: "sstables corrupted while running", cause: func(w *world) { w.corruptWhileRunning(sstables) }},
	{name: "manifest corrupted while running", cause: func(w *world) { w.corruptWhileRunning(manifests) }},
	{name: "full disk", cause: (*world).fillDisk, breaksDisk: true},
}

func (w *world) transactionalID(p *pod) string { return "chaos-" + w.statuses[p].Instance }

// catch holds a pod's next request of a kind, and returns once the broker says that its transaction is open.
func (w *world) catch(p *pod, key kmsg.Key) *request {
	w.Helper()
	armed := &trap{key: key, id: w.transactionalID(p), caught: make(chan *request, 1)}
	w.proxy.trap.Store(armed)
	select {
	case held := <-armed.caught:
		w.awaitTransaction(p, "Ongoing")
		return held
	case <-time.After(rig.Patience):
		w.Fatalf("the instance sent no %s:\n%s", key.Name(), p.process().Log())
		return nil
	}
}

// catchMidCommit stops a commit before its records, its offsets or its end.
func (w *world) catchMidCommit(p *pod) *request {
	w.Helper()
	return w.catch(p, []kmsg.Key{kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.EndTxn}[w.random.IntN(3)])
}

func (w *world) awaitTransaction(p *pod, state string) {
	w.Helper()
	id := w.transactionalID(p)
	rig.Until(w, func() error {
		described, err := w.kafka.Admin.DescribeTransactions(w.Context(), id)
		if err != nil {
			return err
		}
		return rig.Unless(described[id].State == state, "transaction %s is %q, want %q", id, described[id].State, state)
	})
}

// crash kills an instance inside a transaction. The request that it was sending may still arrive.
func (w *world) crash(p *pod) {
	held := w.catchMidCommit(p)
	p.stop(syscall.SIGKILL)
	if w.random.IntN(2) == 0 {
		held.deliver(w.T)
	}
	held.cut()
}

// awaitLog waits until the pod's instance has printed the text, beyond so many bytes.
func (w *world) awaitLog(p *pod, from int, text string) {
	w.Helper()
	rig.Until(w, func() error {
		log := p.process().Log()
		return rig.Unless(strings.Contains(log[min(from, len(log)):], text), "the instance has not said %q:\n%s", text, log)
	})
}

func (w *world) killAndRestart() {
	victim := w.anyPod()
	w.crash(victim)
	victim.start()
}

func (w *world) killForGood() {
	victim := w.anyPod()
	w.crash(victim)
	w.forget(victim)
	w.settle()
	w.scaleTo(2)
}

// freeze makes a zombie, which wakes in mid-commit after another instance has moved its tasks on.
func (w *world) freeze() {
	victim := w.anyPod()
	held, logged := w.catchMidCommit(victim), len(victim.process().Log())
	victim.process().Signal(syscall.SIGSTOP)
	w.forget(victim)
	w.settle()
	held.pass()
	victim.process().Signal(syscall.SIGCONT)
	w.awaitLog(victim, logged, "last commit")
	w.pods = append(w.pods, victim)
}

// restartBroker kills the broker inside an open transaction, but not between deciding a commit and writing its markers.
// A lone Kafka 4.4.0 comes back from that with no leaders, and may skip them. TestBrokerKills strikes there.
func (w *world) restartBroker() {
	victim := w.anyPod()
	held := w.catchMidCommit(victim)
	others := slices.DeleteFunc(slices.Clone(w.pods), func(p *pod) bool { return p == victim })
	for _, p := range others {
		p.process().Signal(syscall.SIGSTOP)
	}
	time.Sleep(300 * time.Millisecond) // for the requests that they had sent
	rig.Until(w, func() error {
		deciding, err := w.kafka.Admin.ListTransactions(w.Context(), nil, []string{"PrepareCommit", "PrepareAbort"})
		return cmp.Or(err, rig.Unless(len(deciding) == 0, "markers are still to be written for %v", deciding.TransactionalIDs()))
	})
	rig.Check(w, w.cluster.Kill())
	held.cut()
	for _, p := range others {
		p.process().Signal(syscall.SIGCONT)
	}
	rig.Check(w, w.cluster.Restart())
}

// loseCommitAnswer lets a commit succeed unheard. Asking again would tell the instance so, and
// therefore its producer is fenced first, as by a peer that took it for dead.
func (w *world) loseCommitAnswer() {
	victim := w.anyPod()
	held, logged := w.catch(victim, kmsg.EndTxn), len(victim.process().Log())
	held.deliver(w.T)
	w.awaitTransaction(victim, "CompleteCommit")
	fence := kmsg.NewPtrInitProducerIDRequest()
	fence.TransactionalID, fence.TransactionTimeoutMillis = new(w.transactionalID(victim)), 10_000
	rig.Until(w, func() error {
		response, err := fence.RequestWith(w.Context(), w.kafka.Client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.ErrorCode)
	})
	held.cut()
	w.awaitLog(victim, logged, "last commit")
}

// repeatCommitRequest delays an EndTxn until the instance has asked again and is halfway through another
// transaction, and then kills the instance. If the old request counted, records would commit without their offsets.
func (w *world) repeatCommitRequest() {
	victim := w.anyPod()
	stale := w.catch(victim, kmsg.EndTxn)
	stale.cut()
	later := w.catch(victim, kmsg.TxnOffsetCommit)
	stale.deliver(w.T)
	victim.stop(syscall.SIGKILL)
	later.cut()
	victim.start()
}
