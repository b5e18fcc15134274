package broker

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const minSessionTimeout = 500 * time.Millisecond

// Options describes a cluster. The zero value is one open broker on a free port with temporary data.
type Options struct {
	Brokers    int               // default 1; with three or more, any one may be down
	Port       int               // of the first broker's plain listener; default: a free one
	Dir        string            // keeps the data after Close, and reuses what is there; default: temporary
	Properties map[string]string // server properties that add to or replace the defaults
	JVM        []string          // replaces the default JVM flags, which favour a quick start over speed

	// Any of the next three adds a second listener: see [Cluster.SecureAddrs].
	TLS       bool              // encrypt, with a certificate from a private CA: see [Cluster.Certificates]
	MutualTLS bool              // as TLS, and demand a client certificate
	Users     map[string]string // name to password; demand SCRAM-SHA-256 or SCRAM-SHA-512

	// ACLs denies a user or a client certificate whatever no ACL allows. Anonymous clients keep every right.
	ACLs bool
}

func (o Options) encrypted() bool { return o.TLS || o.MutualTLS }

// secureProtocol is the protocol of the second listener, or empty when there is none.
func (o Options) secureProtocol() string {
	switch {
	case o.encrypted() && len(o.Users) > 0:
		return "SASL_SSL"
	case o.encrypted():
		return "SSL"
	case len(o.Users) > 0:
		return "SASL_PLAINTEXT"
	}
	return ""
}

func (o Options) jvmFlags() []string {
	if o.JVM != nil {
		return o.JVM
	}
	return []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}
}

// testTuning makes a broker start, rebalance and clean up quickly.
var testTuning = map[string]string{
	"auto.create.topics.enable":                                   "false",
	"offsets.topic.num.partitions":                                "2",
	"transaction.state.log.num.partitions":                        "2",
	"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
	"group.initial.rebalance.delay.ms":                            "0",
	"group.min.session.timeout.ms":                                strconv.FormatInt(minSessionTimeout.Milliseconds(), 10),
	"log.initial.task.delay.ms":                                   "1000",
	"log.retention.check.interval.ms":                             "1000",
	"log.cleaner.backoff.ms":                                      "500",
	"log.cleaner.dedupe.buffer.size":                              "16777216",
	"log.segment.delete.delay.ms":                                 "1000",
	"log.index.size.max.bytes":                                    "1048576",
	"broker.heartbeat.interval.ms":                                "500",
	"broker.session.timeout.ms":                                   "6000",
}

// properties returns the server properties of one node.
func (c *Cluster) properties(n *Node) map[string]string {
	p := maps.Clone(testTuning)
	p["node.id"] = strconv.Itoa(n.ID)
	p["log.dirs"] = n.dataDir()
	c.addReplication(p)
	c.addListeners(p, n)
	c.addSecurity(p)
	maps.Copy(p, c.options.Properties)
	return p
}

// addReplication keeps up to three copies of every topic, and takes writes while one of them is down.
func (c *Cluster) addReplication(p map[string]string) {
	copies := min(len(c.Nodes), 3)
	replicas, inSync := strconv.Itoa(copies), strconv.Itoa(max(copies-1, 1))
	p["default.replication.factor"] = replicas
	p["offsets.topic.replication.factor"] = replicas
	p["transaction.state.log.replication.factor"] = replicas
	p["min.insync.replicas"] = inSync
	p["transaction.state.log.min.isr"] = inSync
}

// voters returns the nodes that are also controllers. A quorum of two would survive the loss of neither.
func (c *Cluster) voters() []*Node {
	if len(c.Nodes) < 3 {
		return c.Nodes[:1]
	}
	return c.Nodes[:3]
}

func (c *Cluster) addListeners(p map[string]string, n *Node) {
	var quorum []string
	for _, voter := range c.voters() {
		quorum = append(quorum, fmt.Sprintf("%d@%s", voter.ID, voter.controllerAddr))
	}
	p["controller.quorum.voters"] = strings.Join(quorum, ",")
	p["controller.listener.names"] = "CONTROLLER"
	p["inter.broker.listener.name"] = "PLAIN"
	p["process.roles"] = "broker"
	p["listeners"] = "PLAIN://" + n.Addr
	p["listener.security.protocol.map"] = "CONTROLLER:PLAINTEXT,PLAIN:PLAINTEXT"
	if protocol := c.options.secureProtocol(); protocol != "" {
		p["listeners"] += ",SECURE://" + n.SecureAddr
		p["listener.security.protocol.map"] += ",SECURE:" + protocol
	}
	if slices.Contains(c.voters(), n) {
		p["process.roles"] += ",controller"
		p["listeners"] += ",CONTROLLER://" + n.controllerAddr
	}
}

func (c *Cluster) addSecurity(p map[string]string) {
	const secure = "listener.name.secure."
	if c.options.encrypted() {
		p[secure+"ssl.keystore.type"] = "PEM"
		p[secure+"ssl.keystore.location"] = filepath.ToSlash(c.Certificates.serverFile)
	}
	if c.options.MutualTLS {
		p[secure+"ssl.client.auth"] = "required"
		p[secure+"ssl.truststore.type"] = "PEM"
		p[secure+"ssl.truststore.location"] = filepath.ToSlash(c.Certificates.CAFile)
	}
	if len(c.options.Users) > 0 {
		const login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
		p[secure+"sasl.enabled.mechanisms"] = "SCRAM-SHA-256,SCRAM-SHA-512"
		p[secure+"scram-sha-256.sasl.jaas.config"] = login
		p[secure+"scram-sha-512.sasl.jaas.config"] = login
	}
	if c.options.ACLs {
		p["authorizer.class.name"] = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
		p["super.users"] = "User:ANONYMOUS"
	}
}

func formatProperties(p map[string]string) []byte {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(p)) {
		text = fmt.Appendf(text, "%s=%s\n", key, p[key])
	}
	return text
}
