//go:build realkafka

package broker

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

func TestRecordsSurviveKill(t *testing.T) {
	cluster := StartForTest(t, Options{})
	topic, before := commitRecord(t, cluster.Addrs()), cluster.PID()
	expectRecord(t, cluster.Addrs(), topic) // so its marker is written, which the restart might skip
	must(t, cluster.Kill())
	if connect(t, cluster.Addrs()).Ping(deadline(t)) == nil {
		t.Fatal("a killed broker answered")
	}
	must(t, cluster.Restart())
	if cluster.PID() == before {
		t.Fatal("the process is the same after a restart")
	}
	expectRecord(t, cluster.Addrs(), topic)
}

func TestLeaderMovesWhenItsBrokerStops(t *testing.T) {
	cluster := StartForTest(t, Options{Brokers: 3})
	topic := commitRecord(t, cluster.Addrs())
	topics, err := kadm.NewClient(connect(t, cluster.Addrs())).ListTopics(deadline(t), topic)
	must(t, err)
	must(t, cluster.Nodes[topics[topic].Partitions[0].Leader].Stop())
	expectRecord(t, cluster.Addrs(), topic)
}

// This is a fault of Kafka 4.3 and 4.4, which docs/guarantees.md describes. Once it is mended, this test fails, and that
// warning and the chaos run's care before it kills a lone broker can go.
func TestKafkaSkipsTheMarkerOfAPartitionWithNoLeader(t *testing.T) {
	cluster, topic := StartForTest(t, Options{Brokers: 2}), UniqueName(t)
	client := connect(t, cluster.Addrs(), kgo.TransactionalID(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	_, err := kadm.NewClient(client).CreateTopic(deadline(t), 2, 1, nil, topic) // each broker holds the only copy of a partition
	must(t, err)
	must(t, client.BeginTransaction())
	must(t, client.ProduceSync(deadline(t), &kgo.Record{Topic: topic, Partition: 0}, &kgo.Record{Topic: topic, Partition: 1}).FirstErr())
	must(t, cluster.Nodes[1].Stop())
	must(t, client.EndTransaction(deadline(t), kgo.TryCommit))
	for ctx := deadline(t); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		skipped, err := cluster.Nodes[0].SkippedMarkers()
		must(t, err)
		if strings.Contains(strings.Join(skipped, ""), topic) {
			return
		}
	}
	t.Fatal("the coordinator has logged no skipped marker")
}

func TestSecureListener(t *testing.T) {
	cluster := StartForTest(t, Options{MutualTLS: true, Users: map[string]string{"reader": "a, [secret]"}, ACLs: true})
	topic := commitRecord(t, cluster.Addrs())
	login := func(password string) kgo.Opt {
		return kgo.SASL(scram.Auth{User: "reader", Pass: password}.AsSha256Mechanism())
	}
	withCertificate, withoutCertificate := cluster.Certificates.Client, cluster.Certificates.Client.Clone()
	withoutCertificate.Certificates = nil

	if connect(t, cluster.SecureAddrs(), login("a, [secret]"), kgo.DialTLSConfig(withoutCertificate)).Ping(deadline(t)) == nil {
		t.Error("a client without a certificate got in")
	}
	err := connect(t, cluster.SecureAddrs(), login("wrong"), kgo.DialTLSConfig(withCertificate)).Ping(deadline(t))
	if !errors.Is(err, kerr.SaslAuthenticationFailed) {
		t.Errorf("a wrong password gave %v", err)
	}
	reader := connect(t, cluster.SecureAddrs(), login("a, [secret]"), kgo.DialTLSConfig(withCertificate), kgo.ConsumeTopics(topic))
	if err := reader.PollFetches(deadline(t)).Err(); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Errorf("reading without an ACL gave %v", err)
	}
}
