package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"

	"assent/internal/secret"
	"assent/internal/self"
	"assent/server"
	"assent/server/service"
)

type serviceCmd struct {
	Install   serviceInstallCmd   `cmd:"" help:"Start the service, change its settings, or upgrade it."`
	Uninstall serviceUninstallCmd `cmd:"" help:"Stop the service for good. Its data stays."`
	Run       serviceRunCmd       `cmd:"" hidden:"" help:"What systemd or launchd starts."`
}

type serviceUninstallCmd struct{}

func (serviceUninstallCmd) Run(ctx context.Context) error {
	if err := checkServiceHost("uninstall"); err != nil {
		return err
	}
	if !service.Configured() {
		say("No service is installed.")
		return nil
	}
	settings, _ := service.ReadSettings() // only to name the program
	if err := service.Uninstall(ctx); err != nil {
		return err
	}
	say("The service is stopped, and will not start again. Kept, for backups and for the next install:")
	say("  data:     %s\n  settings: %s\n  program:  %s\n  user:     %s", service.DataDir, service.SettingsDir, settings.Program, service.ThisSystem().Account)
	return nil
}

func checkServiceHost(command string) error {
	if err := service.ThisSystem().Check(); err != nil {
		return err
	}
	if os.Geteuid() != 0 {
		program, _ := os.Executable() // in full, since sudo has a PATH of its own
		return fmt.Errorf("this needs root: run sudo %s service %s, with the same flags", self.Quote(program), command)
	}
	return nil
}

// serviceRunCmd is serve with the installed settings. Its output is a log, so it prints no first steps.
type serviceRunCmd struct{}

func (serviceRunCmd) Run(ctx context.Context, log *slog.Logger) error {
	if !service.Configured() || os.Geteuid() == 0 {
		return errors.New("only systemd or launchd runs this command: see assent service install --help")
	}
	err := runService(ctx, log)
	if err != nil {
		err = errors.Join(err, service.ReportFailure(err))
	}
	return err
}

func runService(ctx context.Context, log *slog.Logger) error {
	settings, err := service.ReadSettings()
	if err != nil {
		return err
	}
	if err := errors.Join(settings.Export(), service.Confine()); err != nil {
		return err
	}
	host, err := serviceHost()
	if err != nil {
		return err
	}
	return host.serve(ctx, log, func(_ context.Context, _ *server.Host, cfg server.Config) {
		if err := service.ReportReady(); err != nil {
			cfg.Log.Error("cannot report that the service has started", "error", err)
		}
	})
}

// serviceHost returns serve's command for the service's folder, with the flags that the environment sets.
func serviceHost() (*serveCmd, error) {
	var commands cli
	_, err := grammar(&commands).Parse([]string{"serve", "--data", service.DataDir, "--policy", service.PolicyFile})
	commands.Serve.Policy = "" // the default, which printed commands need not name
	return &commands.Serve, err
}

// enterService gives root the service's settings, and the service all that is in its folder.
func enterService() (service.Account, error) {
	account, err := service.FindAccount()
	if err != nil {
		return account, err
	}
	settings, err := service.ReadSettings()
	if err != nil {
		return account, err
	}
	if given, err := secret.Read("DATABASE_URL"); err != nil {
		return account, err
	} else if given != "" { // as for a restore into a new database
		settings.Variables["DATABASE_URL"] = given
	}
	serviceProgram() // while PATH is still sudo's
	if err := errors.Join(settings.Export(), service.Confine()); err != nil {
		return account, err
	}
	return account, account.Reclaim()
}

// serviceProgram is how sudo finds the service's own program, which no other user can change.
var serviceProgram = sync.OnceValue(func() string {
	settings, err := service.ReadSettings()
	if found, _ := exec.LookPath("assent"); err != nil || settings.Program == "" || found == settings.Program {
		return "assent"
	}
	return settings.Program
})

// sudoLine returns a command for the service's data.
func sudoLine(args ...string) string {
	words := []string{"sudo", self.Quote(serviceProgram())}
	for _, arg := range args {
		words = append(words, self.Quote(arg))
	}
	return strings.Join(words, " ")
}
