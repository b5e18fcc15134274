package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const (
	clusterID    = "YWdnc3ZjLXRlc3Qta2ZrYQ"
	startTimeout = 3 * time.Minute
	stopTimeout  = 30 * time.Second
)

// Node is one broker process.
type Node struct {
	ID               int
	Addr, SecureAddr string

	controllerAddr string
	dir, classpath string
	jvmFlags       []string
	process        *os.Process
	exited         chan struct{}
}

// PID returns the id of the broker's latest process.
func (n *Node) PID() int { return n.process.Pid }

// LogFile returns the file that receives the broker's warnings and errors.
func (n *Node) LogFile() string { return filepath.Join(n.dir, "server.log") }

// SkippedMarkers returns the lines in which the broker has logged that it left out a transaction's markers.
// Kafka 4.3 and 4.4 do that for a partition that has no leader, which breaks the transaction.
func (n *Node) SkippedMarkers() (lines []string, err error) {
	log, err := os.ReadFile(n.LogFile())
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "Couldn't find leader endpoint for partitions") {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// Stop shuts the broker down cleanly. One that cannot, as when its controller has gone, is killed after a while.
func (n *Node) Stop() error {
	if err := n.signal(syscall.SIGTERM); err != nil {
		return err
	}
	return n.Kill()
}

// Kill ends the broker with SIGKILL.
func (n *Node) Kill() error { return n.signal(syscall.SIGKILL) }

// Restart stops the broker if it runs, starts it on the same addresses and data, and waits until it serves clients.
func (n *Node) Restart() error {
	if err := n.Stop(); err != nil {
		return err
	}
	if err := n.launch(); err != nil {
		return err
	}
	return n.await(kgo.SeedBrokers(n.Addr))
}

func (n *Node) dataDir() string        { return filepath.ToSlash(filepath.Join(n.dir, "data")) }
func (n *Node) propertiesFile() string { return filepath.Join(n.dir, "server.properties") }

func (n *Node) running() bool {
	select {
	case <-n.exited:
		return false
	default:
		return n.process != nil
	}
}

func (n *Node) signal(signal os.Signal) error {
	if !n.running() {
		return nil
	}
	if err := n.process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("signal broker %d: %w", n.ID, err)
	}
	select {
	case <-n.exited:
	case <-time.After(stopTimeout):
	}
	return nil
}

func (n *Node) java(arguments ...string) *exec.Cmd {
	const logger = "-Dorg.slf4j.simpleLogger."
	logging := []string{logger + "defaultLogLevel=warn", logger + "showDateTime=true", logger + "dateTimeFormat=HH:mm:ss.SSS",
		logger + "log.kafka.coordinator.transaction.TransactionMarkerChannelManager=info"} // for SkippedMarkers
	command := exec.Command("java", slices.Concat(n.jvmFlags, logging, []string{"-cp", n.classpath}, arguments)...)
	EndWithParent(command)
	return command
}

func (n *Node) format() error {
	if exists(filepath.Join(n.dataDir(), "meta.properties")) {
		return nil
	}
	output, err := n.java("kafka.tools.StorageTool", "format", "-t", clusterID, "-c", n.propertiesFile()).CombinedOutput()
	if err != nil {
		return fmt.Errorf("format the storage of broker %d (this needs Java 17 or newer): %w\n%s", n.ID, err, output)
	}
	return nil
}

func (n *Node) launch() error {
	log, err := os.OpenFile(n.LogFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	command := n.java("kafka.Kafka", n.propertiesFile())
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	n.process, n.exited = command.Process, exited
	go func() {
		_ = command.Wait() // an exit by signal is the usual one
		close(exited)
	}()
	return nil
}

func (n *Node) awaitLogin(user, password string, encryption *tls.Config) error {
	login := scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	return n.await(kgo.SeedBrokers(n.SecureAddr), kgo.SASL(login), kgo.DialTLSConfig(encryption))
}

// await returns once the broker lists itself in its answer to a client with these options.
func (n *Node) await(options ...kgo.Opt) error {
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	isSelf := func(b kmsg.MetadataResponseBroker) bool { return int(b.NodeID) == n.ID }
	for n.running() && ctx.Err() == nil {
		metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client.SeedBrokers()[0])
		if err == nil && slices.ContainsFunc(metadata.Brokers, isSelf) {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	log, _ := os.ReadFile(n.LogFile())
	return fmt.Errorf("broker %d did not come up; its log ends:\n%s", n.ID, log[max(0, len(log)-4000):])
}
