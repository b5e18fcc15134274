//go:build realkafka && linux

package chaos

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/test/broker"
	"aggsvc/test/system/rig"
)

var killCount = flag.Int("kills", 2, "how many brokers TestBrokerKills kills; two in three are the coordinator of a commit")

const (
	replicas = 3
	// maxMisses is how many kills in a row may come too late for the commit that they aimed at.
	maxMisses = 10
)

// Three brokers keep three copies of every topic. One at a time is killed while a commit's markers are being written.
func TestBrokerKills(t *testing.T) {
	t.Logf("-kills %d -seed %d", *killCount, *seed)
	w := newWorld(t, broker.Options{Brokers: replicas})
	coordinator := fault{name: "a commit's coordinator killed", cause: func(w *world) { w.interruptCommit(func(id int) int { return id }) }}
	turn := -1
	nextOther := func(coordinator int) int {
		if turn++; turn%replicas == coordinator {
			turn++
		}
		return turn % replicas
	}
	other := fault{name: "another broker killed", cause: func(w *world) { w.interruptCommit(nextOther) }}
	w.endure(slices.Repeat([]fault{coordinator, other, coordinator}, *killCount)[:*killCount])
}

// interruptCommit kills and restarts a broker. Nothing is held or paused, so it tries again until Kafka's own log
// shows a commit that was decided before the kill and completed after it.
func (w *world) interruptCommit(choose func(coordinator int) (victim int)) {
	for range maxMisses {
		victim := w.cluster.Nodes[choose(w.coordinatorOfACommit())]
		before := time.Now()
		rig.Check(w, victim.Kill())
		after := time.Now()
		rig.Check(w, victim.Restart())
		w.awaitReplicas()
		w.settle()
		interrupted := w.commitsSpanning(before, after)
		w.Logf("  broker %d was killed inside %d commits", victim.ID, interrupted)
		if interrupted > 0 {
			return
		}
	}
	w.Fatalf("%d kills in a row interrupted no commit", maxMisses)
}

// coordinatorOfACommit returns as soon as a broker has decided a commit and not yet completed it.
func (w *world) coordinatorOfACommit() (id int) {
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); { // rig.Until's pauses are longer than a commit
		deciding, _ := w.kafka.Admin.ListTransactions(w.Context(), nil, []string{"PrepareCommit"}) // one answer is enough
		for _, transaction := range deciding {
			return int(transaction.Coordinator)
		}
	}
	w.Fatal("no instance commits")
	return 0
}

// awaitReplicas waits until every copy is in sync, so that the next kill is again the only failure.
func (w *world) awaitReplicas() {
	rig.Until(w, func() error {
		topics, err := w.kafka.Admin.ListTopicsWithInternal(w.Context())
		topics.EachPartition(func(p kadm.PartitionDetail) {
			if len(p.ISR) < replicas {
				err = fmt.Errorf("partition %d of %s is in sync only on brokers %v", p.Partition, p.Topic, p.ISR)
			}
		})
		return cmp.Or(err, topics.Error())
	})
}

// commitsSpanning counts the commits that the coordinators' log has as prepared before from and completed after to.
func (w *world) commitsSpanning(from, to time.Time) (count int) {
	prepared := map[string]time.Time{} // by transactional id
	for _, record := range w.kafka.Read("__transaction_state") {
		var transaction kmsg.TxnMetadataValue
		rig.Check(w, transaction.ReadFrom(record.Value))
		id := string(record.Key)
		switch {
		case transaction.State == kmsg.TransactionStatePrepareCommit:
			prepared[id] = record.Timestamp
		case transaction.State == kmsg.TransactionStateCompleteCommit && prepared[id].Before(from) && record.Timestamp.After(to):
			count++
		}
	}
	return count
}
