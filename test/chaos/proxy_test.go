//go:build realkafka && linux

package chaos

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/test/broker"
	"aggsvc/test/system/rig"
)

// proxy is the address that the broker advertises. It can stop one request on its way, which is how a
// fault is made to land inside a transaction.
type proxy struct {
	listener net.Listener
	broker   string
	trap     atomic.Pointer[trap]
}

// trap waits for one request of a kind under a transactional id.
type trap struct {
	key    kmsg.Key
	id     string
	caught chan *request
}

// request is held, with all behind it on its connection, until the test passes or cuts it.
type request struct {
	frame  []byte
	broker string
	passes chan bool
}

func (r *request) pass() { r.passes <- true }

// cut closes the client's connection without sending the request on.
func (r *request) cut() { r.passes <- false }

// deliver gives the broker a copy of the request, and keeps the answer from the client.
func (r *request) deliver(t *testing.T) {
	connection, err := net.Dial("tcp", r.broker)
	rig.Check(t, err)
	defer connection.Close()
	_, err = connection.Write(r.frame)
	rig.Check(t, err)
	_, err = readFrame(connection)
	rig.Check(t, err)
}

// startProxy listens in front of a free address, on which a broker is then started with brokerOptions.
func startProxy(t *testing.T) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	p := &proxy{listener: listener}
	p.broker, err = broker.FreeAddr()
	rig.Check(t, err)
	var connections sync.WaitGroup
	connections.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Go(func() { p.serve(t, client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		connections.Wait()
	})
	return p
}

func (p *proxy) brokerOptions() broker.Options {
	return broker.Options{
		Port:       int(netip.MustParseAddrPort(p.broker).Port()),
		Properties: map[string]string{"advertised.listeners": "PLAIN://" + p.listener.Addr().String()},
	}
}

func (p *proxy) serve(t *testing.T, client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.broker)
	if err != nil {
		return
	}
	var answers sync.WaitGroup
	defer answers.Wait()
	defer server.Close()
	answers.Go(func() {
		_, _ = io.Copy(client, server) // either side may hang up
		client.Close()
	})
	for {
		frame, err := readFrame(client)
		if err != nil || !p.admits(t, frame) {
			return
		}
		if _, err := server.Write(frame); err != nil {
			return
		}
	}
}

func (p *proxy) admits(t *testing.T, frame []byte) bool {
	armed := p.trap.Load()
	if armed == nil || kmsg.Key(binary.BigEndian.Uint16(frame[4:])) != armed.key ||
		!bytes.Contains(frame, []byte(armed.id)) || !p.trap.CompareAndSwap(armed, nil) {
		return true
	}
	held := &request{frame: frame, broker: p.broker, passes: make(chan bool, 1)}
	armed.caught <- held
	select {
	case passes := <-held.passes:
		return passes
	case <-t.Context().Done():
		return false
	}
}

// readFrame returns a request or an answer, with its leading size.
func readFrame(from io.Reader) ([]byte, error) {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(from, frame); err != nil {
		return nil, err
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	_, err := io.ReadFull(from, frame[4:])
	return frame, err
}
