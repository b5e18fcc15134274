package broker

import (
	"crypto/rand"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Variable names the environment variable that holds a real broker's addresses, separated by commas.
const Variable = "TEST_KAFKA_BROKERS"

// IsReal reports whether [ForTest] hands out a real broker.
func IsReal() bool { return os.Getenv(Variable) != "" }

// ForTest returns seed addresses: those in [Variable] when it is set, else those of a fresh kfake that ends with
// the test. A real broker is shared between tests, so take topic and group names from [UniqueName].
// Neither kind creates topics on first use.
func ForTest(t testing.TB) []string {
	t.Helper()
	if IsReal() {
		return strings.Split(os.Getenv(Variable), ",")
	}
	// kfake's cleaner ignores open transactions and can erase committed values, so it must never run by itself.
	cleanerOff := kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "2000000000"})
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(minSessionTimeout), cleanerOff)
	if err != nil {
		t.Fatalf("start the embedded broker: %v", err)
	}
	t.Cleanup(fake.Close)
	return fake.ListenAddrs()
}

// StartForTest runs a private Apache Kafka until the test ends. It needs Java, so its callers have the build tag realkafka.
func StartForTest(t testing.TB, options Options) *Cluster {
	t.Helper()
	cluster, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Close(); err != nil {
			t.Error(err)
		}
	})
	return cluster
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// UniqueName returns a new name, legal for a topic, a group or an application, that starts with the test's name.
func UniqueName(t testing.TB) string {
	name := notInNames.ReplaceAllString(strings.ToLower(t.Name()), "-")
	return strings.Trim(name[:min(len(name), 40)], "-") + "-" + strings.ToLower(rand.Text()[:8])
}
