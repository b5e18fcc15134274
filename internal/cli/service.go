package cli

import (
	"context"
	"errors"
	"log/slog"

	"aggsvc/internal/config"
	"aggsvc/internal/engine"
	"aggsvc/internal/web"
	"aggsvc/topology"
)

// service is an instance and its HTTP server.
type service struct {
	config   *config.Job
	plan     *topology.Job
	log      *slog.Logger
	server   *web.Server
	instance *engine.Engine
}

// newService binds the HTTP address. Call run, which frees it.
func newService(cfg *config.Job, plan *topology.Job, options engine.Options) (*service, error) {
	server, err := web.Listen(cfg.HTTP)
	if err != nil {
		return nil, err
	}
	options.Address = server.Address()
	instance, err := engine.New(cfg, plan, options)
	if err != nil {
		server.Close()
		return nil, err
	}
	return &service{config: cfg, plan: plan, log: options.Logger, server: server, instance: instance}, nil
}

func (s *service) url() string { return s.server.URL() }

// run keeps the server up until the instance has stopped, so that probes pass while it commits.
func (s *service) run(ctx context.Context) error {
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	running, stopRunning := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stopRunning()
		served <- s.server.Serve(serving, s.instance, s.plan, s.log)
	}()
	err := s.instance.Run(running)
	stopServing()
	return errors.Join(err, <-served)
}
