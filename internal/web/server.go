package web

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"aggsvc/internal/config"
	"aggsvc/internal/engine"
	"aggsvc/topology"
)

// The server's limits. A profile extends writeTimeout by its own length.
const (
	readTimeout    = 10 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	stopTimeout    = time.Second
	maxHeaderBytes = 64 << 10
)

// Server is a bound address that waits for Serve.
type Server struct {
	config   config.HTTP
	listener net.Listener
	bound    netip.AddrPort
	address  string
}

// Listen binds http.listen, or a free port when that was left to its default and is taken.
// Its errors are placed in the job file.
func Listen(cfg config.HTTP) (*Server, error) {
	if _, err := cfg.Token.Reveal(); err != nil {
		return nil, cfg.At("token_file").Errorf("http.token_file: %w", err)
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil && cfg.ListenDefaulted {
		host, _, _ := net.SplitHostPort(cfg.Listen)
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, cfg.At("listen").Errorf("cannot serve HTTP: %w; choose another address, or port 0 for a free one", err)
	}
	at := listener.Addr().(*net.TCPAddr).AddrPort()
	bound := netip.AddrPortFrom(at.Addr().Unmap(), at.Port())
	interfaces, _ := net.InterfaceAddrs() // without them, only instances on this host can forward to this one
	return &Server{config: cfg, listener: listener, bound: bound, address: cmp.Or(cfg.Advertise, reachable(bound, interfaces).String())}, nil
}

// reachable returns bound, with the first routable one of the interfaces' addresses in place of "any address".
func reachable(bound netip.AddrPort, interfaces []net.Addr) netip.AddrPort {
	if !bound.Addr().IsUnspecified() {
		return bound
	}
	for _, candidate := range interfaces {
		if prefix, err := netip.ParsePrefix(candidate.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			return netip.AddrPortFrom(prefix.Addr(), bound.Port())
		}
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), bound.Port())
}

// Address returns the host:port at which other instances reach this one, for engine.Options.
func (s *Server) Address() string { return s.address }

// URL returns where a browser on this host finds the page, with no final slash.
func (s *Server) URL() string { return "http://" + reachable(s.bound, nil).String() }

// Close frees the address of a Server that will not Serve.
func (s *Server) Close() { s.listener.Close() }

// Serve answers requests until ctx is cancelled, then frees the address and returns nil.
func (s *Server) Serve(ctx context.Context, running *engine.Engine, job *topology.Job, log *slog.Logger) error {
	gate := gate{loopback: s.bound.Addr().IsLoopback(), config: s.config, log: log}
	server := &http.Server{
		Handler:     newHandler(running, job, gate),
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(s.listener) }()
	defer server.Close()
	select {
	case err := <-ended:
		return fmt.Errorf("serving HTTP on %s: %w", s.bound, err)
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		_ = server.Shutdown(grace) // Close cuts off whatever outlasts it
		<-ended
		return nil
	}
}
