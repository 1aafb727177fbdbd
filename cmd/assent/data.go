package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"assent/internal/postgres"
	"assent/internal/secret"
	"assent/internal/self"
	"assent/server"
	"assent/server/service"
)

// dataFlag is embedded by each command that works on a host's data.
type dataFlag struct {
	Data string `type:"path" placeholder:"DIR" help:"The host's data folder. Default: ~/.local/share/assent, or /var/lib/assent for root."`
}

func (f dataFlag) dir() (string, error) {
	switch {
	case f.Data == "":
		return defaultDir()
	case service.IsDataDir(f.Data):
		return service.DataDir, nil
	}
	return f.Data, nil
}

// defaultDir is worked out once, so that it stays root's after this process has become the service's user.
var defaultDir = sync.OnceValues(postgres.DefaultDir)

// isService reports whether the data is the system service's.
func (f dataFlag) isService() bool {
	dir, _ := f.dir()
	return dir == service.DataDir && service.Configured()
}

// config locates the host's data. If that is the service's and this process is root, it first becomes
// the service's user, so a command must open any file of its own before it calls this.
func (f dataFlag) config(log *slog.Logger) (server.Config, error) {
	if err := f.needsSudo(); err != nil {
		return server.Config{}, err
	}
	return f.ownConfig(log)
}

// ownConfig is config for a command that may start a new host beside the service.
func (f dataFlag) ownConfig(log *slog.Logger) (server.Config, error) {
	if err := f.giveUpRoot(); err != nil {
		return server.Config{}, err
	}
	return f.locate(log)
}

// giveUpRoot makes root the service's user if the data is the service's.
func (f dataFlag) giveUpRoot() error {
	if !f.isService() || os.Geteuid() != 0 {
		return nil
	}
	account, err := enterService()
	if err != nil {
		return err
	}
	return account.Become()
}

func (f dataFlag) locate(log *slog.Logger) (server.Config, error) {
	dir, dirErr := f.dir()
	url, urlErr := secret.Read("DATABASE_URL")
	return server.Config{Data: dir, DatabaseURL: url, Log: log}, errors.Join(dirErr, urlErr)
}

// keepingRoot is config for a command that needs root's access to a file of its own throughout. What
// it leaves in the service's folder is given to the service afterwards.
func (f dataFlag) keepingRoot(log *slog.Logger, use func(server.Config) error) (err error) {
	if err := f.needsSudo(); err != nil {
		return err
	}
	if f.isService() && os.Geteuid() == 0 {
		account, entered := enterService()
		if entered != nil {
			return entered
		}
		defer func() { err = errors.Join(err, account.Reclaim()) }()
	}
	cfg, err := f.locate(log)
	if err != nil {
		return err
	}
	return use(cfg)
}

// needsSudo fails for an ordinary user who means the service's host, having none of their own.
func (f dataFlag) needsSudo() error {
	if !service.Configured() || os.Geteuid() == 0 {
		return nil
	}
	dir, _ := f.dir()
	if !(server.Config{Data: dir}).HasServed() && (f.Data == "" || f.isService()) {
		return fmt.Errorf("this machine's host is a system service, whose data in %s only root can reach: run this with sudo", service.DataDir)
	}
	return nil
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
	if f.isService() {
		return sudoLine(args...)
	}
	if usual, _ := defaultDir(); f.Data != "" && f.Data != usual {
		args = append(args, "--data", f.Data)
	}
	return self.Command(args...)
}

// startLine returns the command that starts the host.
func (f dataFlag) startLine() string {
	if f.isService() {
		return service.ThisSystem().StartCommand
	}
	return f.commandLine("serve")
}

func commas(words []string) string { return strings.Join(words, ", ") }
