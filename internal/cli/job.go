package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"

	"aggsvc/internal/config"
	"aggsvc/internal/kafka"
	"aggsvc/internal/plan"
	"aggsvc/serde"
	"aggsvc/topology"
)

// job is a job file and its plan.
type job struct {
	config   *config.Job
	plan     *topology.Job
	registry *serde.Registry // nil for none
}

func (j *job) close() { j.registry.Close() }

// files returns the job file, and the schemas that it names.
func (j *job) files() []fs.FileInfo {
	paths := []string{j.config.File}
	for _, source := range j.config.Sources {
		paths = append(paths, source.SchemaFile, source.KeySchemaFile)
	}
	for _, query := range j.config.Queries {
		paths = append(paths, query.Sink.SchemaFile)
	}
	return filesAt(paths...)
}

// loadJob reads, checks and plans a job file.
func (a *app) loadJob(ctx context.Context, path string) (*job, error) {
	cfg, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return planJob(ctx, cfg, a.extensions)
}

func planJob(ctx context.Context, cfg *config.Job, options plan.Options) (*job, error) {
	registry, err := openRegistry(cfg.SchemaRegistry)
	if err != nil {
		return nil, cfg.SchemaRegistry.At("url").Errorf("%w", err)
	}
	j := &job{config: cfg, registry: registry}
	options.Registry = registry
	if j.plan, err = plan.Build(ctx, cfg, options); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func openRegistry(cfg config.SchemaRegistry) (*serde.Registry, error) {
	if cfg.URL == "" {
		return nil, nil
	}
	password, passwordErr := cfg.Auth.Password.Reveal()
	token, tokenErr := cfg.Auth.Token.Reveal()
	tls, tlsErr := kafka.TLSConfig(cfg.TLS)
	if err := errors.Join(passwordErr, tokenErr, tlsErr); err != nil {
		return nil, err
	}
	return serde.NewRegistry(serde.RegistryConfig{URL: cfg.URL, Username: cfg.Auth.Username, Password: password, Token: token, TLS: tls})
}

func newLogger(w io.Writer, cfg config.Log) *slog.Logger {
	options := &slog.HandlerOptions{Level: cfg.Level}
	if cfg.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
