package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"assent/approval"
	"assent/internal/postgres"
	"assent/internal/secret"
	"assent/internal/smallfile"
	"assent/server"
	"assent/server/service"
)

type serviceInstallCmd struct {
	Secret    []string `env:"-" placeholder:"VARIABLE" help:"Ask for this variable's value, such as TELEGRAM_BOT_TOKEN, or read it as a line of stdin. May be repeated."`
	Unset     []string `env:"-" placeholder:"VARIABLE" help:"Forget a secret, or a flag by its variable, such as ASSENT_PUBLIC_URL. May be repeated."`
	Adopt     string   `env:"-" type:"path" xor:"data" placeholder:"DIR" help:"Move the host in this data folder into the service. Stop that host first."`
	New       bool     `env:"-" xor:"data" help:"Start a new host, although you have one that could be adopted."`
	Policy    string   `env:"-" type:"path" placeholder:"FILE" help:"Give the service a copy of this policy."`
	NoWait    bool     `help:"Print the first steps and exit."`
	hostFlags `group:"Flags of serve"`
}

func (serviceInstallCmd) Help() string {
	return `Runs the host under a user of its own, with systemd or launchd, and prints the first steps. The service gets
its own copies of this program, the policy and the certificate. Repeat the command to change a setting or
to upgrade: what you leave out stays as it was, and if the service does not start, it is put back.

Never put a token on sudo's command line, which is logged. The first install asks for the bot's.

Examples:

	sudo "$(command -v assent)" service install
	sudo assent service install --adopt ~/.local/share/assent
	sudo assent service install --secret SLACK_BOT_TOKEN --secret SLACK_APP_TOKEN
	sudo assent service install --listen :443 --public-url https://assent.example.com \
	  --tls-cert cert.pem --tls-key key.pem`
}

func (c *serviceInstallCmd) Run(ctx context.Context, log *slog.Logger, parsed *kong.Context) error {
	if err := checkServiceHost("install"); err != nil {
		return err
	}
	host, err := c.install(ctx, log, parsed)
	if err != nil {
		return err
	}
	if err := c.welcome(ctx, log, host); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the service is running, but its first steps cannot be shown: %w; see %s", err, service.ThisSystem().LogCommand)
	}
	return nil
}

func (c *serviceInstallCmd) install(ctx context.Context, log *slog.Logger, parsed *kong.Context) (*serveCmd, error) {
	release, err := service.TakeTurn()
	if err != nil {
		return nil, err
	}
	defer func() { _ = release() }()
	var plan service.Plan
	if plan.Adoption, err = c.adoption(); err != nil {
		return nil, err
	} else if plan.Adoption != nil {
		defer plan.Adoption.Close()
	}
	host, err := c.fill(ctx, log, parsed, &plan)
	if err != nil {
		return nil, err
	}
	if err := service.Install(ctx, plan); err != nil {
		return nil, err
	}
	if plan.Adoption != nil {
		err = c.finishAdopting(plan.Adoption)
	}
	return host, err
}

// adoption returns nil if there is nothing to adopt.
func (c *serviceInstallCmd) adoption() (*service.Adoption, error) {
	if c.Adopt != "" && !service.IsDataDir(c.Adopt) {
		return service.Adopt(filepath.Clean(c.Adopt))
	}
	caller, _ := user.Lookup(os.Getenv("SUDO_USER"))
	if caller == nil || c.New || service.HasHost() {
		return nil, nil
	}
	if dir := postgres.DirAtHome(caller.HomeDir); (server.Config{Data: dir}).HasServed() {
		return nil, fmt.Errorf("you have a host in %s: add --adopt with that folder to move it into the service, or --new to start another", dir)
	}
	return nil, nil
}

// fill completes the plan, and checks it as serve would, before anything is changed.
func (c *serviceInstallCmd) fill(ctx context.Context, log *slog.Logger, parsed *kong.Context, plan *service.Plan) (_ *serveCmd, err error) {
	if plan.Settings, err = service.ReadSettings(); err != nil {
		return nil, err
	}
	plan.Settings.InstalledBy = cmp.Or(plan.Settings.InstalledBy, os.Getenv("SUDO_USER"), "root")
	named, err := c.choosePolicy(plan)
	if err != nil {
		return nil, err
	}
	variables := plan.Settings.Variables
	if err := c.gather(ctx, parsed, variables, named); err != nil {
		return nil, err
	}
	if err := plan.Settings.Export(); err != nil {
		return nil, err
	}
	host, err := serviceHost()
	if err != nil {
		return nil, err
	}
	if _, err := host.hostConfig(server.Config{Log: log}, secret.Read); err != nil {
		return nil, err
	}
	if err := postgres.CheckURLFiles(variables["DATABASE_URL"]); err != nil {
		return nil, err
	}
	if plan.Adoption != nil && !plan.Adoption.Copied() || service.HasHost() && !service.Configured() { // the second is a host that root ran
		if err := (server.Config{Data: cmp.Or(c.Adopt, service.DataDir), DatabaseURL: variables["DATABASE_URL"]}).RefuseInUse(ctx); err != nil {
			return nil, fmt.Errorf("%w\nThe service takes DATABASE_URL with --secret DATABASE_URL", err)
		}
	}
	return host, copyCertificate(host, plan)
}

// choosePolicy returns the variables that the service's policy will name. A file that the last install
// was given too replaces nothing, since `assent team` may have changed the service's copy since.
func (c *serviceInstallCmd) choosePolicy(plan *service.Plan) (variables []string, err error) {
	source := c.Policy
	if source == "" && plan.Adoption != nil && !plan.Adoption.Copied() {
		source = filepath.Join(c.Adopt, "policy.yaml")
	}
	file, missing := policyFlags{Policy: service.PolicyFile}.read() // the service reports what is wrong with its own
	if source != "" {
		given, err := policyFlags{Policy: source}.read()
		if err != nil {
			return nil, err
		}
		switch hash := approval.PolicyHash(given.text); {
		case hash == plan.Settings.PolicyHash && missing == nil:
			note("%s is as it was at the last install, so the service keeps its policy.", source)
		case missing == nil && string(file.text) != string(given.text):
			note("%s replaces the service's policy, which is kept as %s.", source, service.PreviousPolicyFile)
			fallthrough
		default:
			file, plan.Policy, plan.Settings.PolicyHash = given, given.text, hash
		}
	}
	if file.Policy == nil {
		return nil, nil
	}
	for _, client := range file.Clients() {
		variables = append(variables, client.SecretEnv)
	}
	for _, hook := range file.Webhooks() {
		variables = append(variables, hook.URLEnv, hook.SecretEnv)
	}
	return variables, nil
}

// copyCertificate has the service read its own copies, since the originals may be another user's to change.
func copyCertificate(host *serveCmd, plan *service.Plan) error {
	if host.TLSCert == "" {
		return nil
	}
	const maxSize = 1 << 20
	var certErr, keyErr error
	plan.TLSCert, certErr = smallfile.ReadRegular(host.TLSCert, maxSize)
	plan.TLSKey, keyErr = smallfile.ReadRegular(host.TLSKey, maxSize)
	plan.Settings.Variables["ASSENT_TLS_CERT"], plan.Settings.Variables["ASSENT_TLS_KEY"] = service.TLSCertFile, service.TLSKeyFile
	if host.TLSKey != service.TLSKeyFile {
		note("The service gets its own copy of %s. Delete the original if an agent can read it.", host.TLSKey)
	}
	host.TLSCert, host.TLSKey = service.TLSCertFile, service.TLSKeyFile
	return errors.Join(certErr, keyErr)
}

func (c *serviceInstallCmd) finishAdopting(adoption *service.Adoption) error {
	left, err := adoption.Finish()
	if err != nil {
		return fmt.Errorf("the service is running, but the old keys may still be readable: %w; repeat this command", err)
	}
	say("Moved the host in %s to %s.", c.Adopt, service.DataDir)
	if len(left) > 0 {
		say("Left there, as they are not the host's: %s.", commas(left))
	}
	system := service.ThisSystem()
	say("Until now, that folder's user could read the keys and change the policy. Read the policy, and replace the keys:\n  %s\n  %s\n  %s\n",
		system.StopCommand, sudoLine("keys", "rotate", "--revoke"), system.StartCommand)
	return nil
}

// welcome prints what serve would, to this terminal and not to the service's log.
func (c *serviceInstallCmd) welcome(ctx context.Context, log *slog.Logger, host *serveCmd) error {
	if c.NoWait { // the first steps wait for the bot to connect, which takes for ever with no network
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Minute)
		defer cancel()
	}
	return host.withStore(ctx, log, func(store *server.Store) error {
		cfg, err := host.hostConfig(server.Config{Log: log}, secret.Read)
		if err != nil {
			return err
		}
		file, err := host.read()
		if err != nil {
			return err
		}
		url, err := store.Identities.PublicURL(ctx)
		if err != nil {
			return err
		}
		system := service.ThisSystem()
		say("Assent is serving at %s\n  policy: %s\n  data:   %s\n  user:   %s\n  log:    %s", url, file.path, service.DataDir, system.Account, system.LogCommand)
		say("It goes on when this command ends, and starts at each boot. An agent that can use sudo without a password can still reach it.")
		cfg.Policy = file.text
		return host.welcome(ctx, store, url, cfg, !c.NoWait)
	})
}
