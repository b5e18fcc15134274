package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Cluster is a running Apache Kafka in KRaft mode. Its methods must not be called concurrently.
type Cluster struct {
	Nodes        []*Node      // Nodes[i] is the broker with id i
	Certificates Certificates // set with Options.TLS or Options.MutualTLS

	options Options
	dir     string
}

// Start runs a cluster and returns once every broker serves clients. Call Close when done.
func Start(options Options) (*Cluster, error) {
	c := &Cluster{options: options}
	var err error
	if options.Dir == "" {
		c.dir, err = os.MkdirTemp("", "kafka-")
	} else {
		c.dir, err = filepath.Abs(options.Dir)
	}
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{c.placeNodes, c.configure, c.Restart, c.createUsers} {
		if err := step(); err != nil {
			return nil, errors.Join(fmt.Errorf("start Kafka: %w", err), c.Close())
		}
	}
	return c, nil
}

// Addrs returns the plain listeners, on which a client has every right.
func (c *Cluster) Addrs() []string {
	return c.collect(func(n *Node) string { return n.Addr })
}

// SecureAddrs returns the listeners that Options.TLS, Options.MutualTLS and Options.Users describe.
func (c *Cluster) SecureAddrs() []string {
	return c.collect(func(n *Node) string { return n.SecureAddr })
}

// PID returns the process id of the first broker.
func (c *Cluster) PID() int { return c.Nodes[0].PID() }

// Kill ends every broker with SIGKILL and keeps the data.
func (c *Cluster) Kill() error { return c.each((*Node).Kill) }

// Restart starts every broker again on the same addresses and data, after stopping those that run.
func (c *Cluster) Restart() error { return c.each((*Node).Restart) }

// Close ends the cluster and deletes its data, unless that is in Options.Dir.
func (c *Cluster) Close() error {
	if c.options.Dir != "" {
		return c.each((*Node).Stop)
	}
	return errors.Join(c.Kill(), os.RemoveAll(c.dir))
}

func (c *Cluster) collect(field func(*Node) string) (values []string) {
	for _, n := range c.Nodes {
		values = append(values, field(n))
	}
	return values
}

// each acts on all nodes at once, because none is ready before a quorum is.
func (c *Cluster) each(action func(*Node) error) error {
	errs := make([]error, len(c.Nodes))
	var group sync.WaitGroup
	for i, n := range c.Nodes {
		group.Go(func() { errs[i] = action(n) })
	}
	group.Wait()
	return errors.Join(errs...)
}

// placeNodes gives each node its folder and ports. It holds the ports until all are chosen, so that they differ.
func (c *Cluster) placeNodes() error {
	port := c.options.Port
	for id := range max(c.options.Brokers, 1) {
		n := &Node{ID: id, dir: filepath.Join(c.dir, fmt.Sprint("node-", id)), jvmFlags: c.options.jvmFlags()}
		for _, addr := range []*string{&n.Addr, &n.SecureAddr, &n.controllerAddr} {
			listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
			if err != nil {
				return err
			}
			defer listener.Close()
			*addr, port = listener.Addr().String(), 0
		}
		if err := os.MkdirAll(n.dir, 0o755); err != nil {
			return err
		}
		c.Nodes = append(c.Nodes, n)
	}
	return nil
}

func (c *Cluster) configure() error {
	jars, err := classpath()
	if err != nil {
		return err
	}
	if c.options.encrypted() {
		if c.Certificates, err = writeCertificates(c.dir); err != nil {
			return err
		}
	}
	return c.each(func(n *Node) error {
		n.classpath = jars
		if err := os.WriteFile(n.propertiesFile(), formatProperties(c.properties(n)), 0o600); err != nil {
			return err
		}
		return n.format()
	})
}

func (c *Cluster) createUsers() error {
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for user, password := range c.options.Users {
		// Kafka refuses a request that names a user twice.
		for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
			credential := kadm.UpsertSCRAM{User: user, Password: password, Mechanism: mechanism, Iterations: 4096}
			altered, err := kadm.NewClient(client).AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{credential})
			if err := errors.Join(err, altered.Error()); err != nil {
				return fmt.Errorf("create user %q: %w", user, err)
			}
		}
		if err := c.each(func(n *Node) error { return n.awaitLogin(user, password, c.Certificates.Client) }); err != nil {
			return err
		}
	}
	return nil
}
