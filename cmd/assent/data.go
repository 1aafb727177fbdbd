package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"assent/internal/postgres"
	"assent/internal/secret"
	"assent/internal/self"
	"assent/server"
)

// dataFlag is embedded by each command that works on a host's data.
type dataFlag struct {
	Data string `type:"path" placeholder:"DIR" help:"The host's data folder. Default: ~/.local/share/assent, or /var/lib/assent for root."`
}

func (f dataFlag) dir() (string, error) {
	if f.Data != "" {
		return f.Data, nil
	}
	return postgres.DefaultDir()
}

func (f dataFlag) config(log *slog.Logger) (server.Config, error) {
	dir, dirErr := f.dir()
	url, urlErr := secret.Read("DATABASE_URL")
	return server.Config{Data: dir, DatabaseURL: url, Log: log}, errors.Join(dirErr, urlErr)
}

// withStore runs a short command on the host's data, whether or not the host is running.
func (f dataFlag) withStore(ctx context.Context, log *slog.Logger, use func(*server.Store) error) error {
	cfg, err := f.config(log)
	if err != nil {
		return err
	}
	store, err := server.Open(ctx, cfg)
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

// commandLine returns an assent command that, pasted into a shell, works on the same data.
func (f dataFlag) commandLine(args ...string) string {
	if usual, _ := postgres.DefaultDir(); f.Data != "" && f.Data != usual {
		args = append(args, "--data", f.Data)
	}
	return self.Command(args...)
}

func commas(words []string) string { return strings.Join(words, ", ") }
