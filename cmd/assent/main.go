// Assent holds an AI agent's action until named people approve it in a messenger, and keeps proof.
//
// This package holds flags, help and printing. Each command is one file and one field of cli.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"assent/internal/visible"
	"assent/messenger/channels"
)

// A command's Run method may take a context.Context, which SIGINT and SIGTERM cancel, and a
// *slog.Logger, which writes to stderr.
type cli struct {
	Demo       demoCmd       `cmd:"" help:"Try Assent with a scripted agent and simulated phones."`
	Serve      serveCmd      `cmd:"" help:"Run the approval host."`
	Service    serviceCmd    `cmd:"" help:"Run the host as a system service, out of the agents' reach."`
	Ask        askCmd        `cmd:"" help:"Ask for approval, wait, and optionally run a command."`
	Gate       gateCmd       `cmd:"" help:"Make a coding agent stop and wait for a person."`
	Git        gitCmd        `cmd:"" help:"Make git itself ask before a push."`
	Doctor     doctorCmd     `cmd:"" help:"Check the login, host, rules and hooks, and say what to fix."`
	Login      loginCmd      `cmd:"" help:"Let this machine ask in your name."`
	Team       teamCmd       `cmd:"" help:"Add or remove people, and require a second approver."`
	Enroll     enrollCmd     `cmd:"" help:"Tie a messenger account to a person."`
	Unenroll   unenrollCmd   `cmd:"" help:"End a person's accounts, logins, sessions and grants."`
	SigninLink signinLinkCmd `cmd:"" help:"Print a one-time link that signs a person in to the pages."`
	Client     clientCmd     `cmd:"" help:"Manage the secrets of the programs that ask."`
	Policy     policyCmd     `cmd:"" help:"Check, explain or import a policy."`
	Audit      auditCmd      `cmd:"" help:"Export or verify the audit log."`
	Receipt    receiptCmd    `cmd:"" help:"Check a signed receipt, as a deploy job does."`
	Keys       keysCmd       `cmd:"" help:"List or rotate the host's signing keys."`
	Backup     backupCmd     `cmd:"" help:"Write the host's database to a file."`
	Restore    restoreCmd    `cmd:"" help:"Load a backup into an empty database, and void what was open."`
	Access     accessCmd     `cmd:"" help:"Review and confirm the accounts and secrets that a restore brought back."`
	Completion completionCmd `cmd:"" help:"Print a script that completes assent's commands in a shell."`
}

func (cli) Help() string {
	return `Examples:

	assent demo
	` + channels.All[0].Variables[0] + `=... assent serve
	sudo assent service install
	assent ask deploy version=1.4.2 -- ./deploy.sh 1.4.2
	assent --version`
}

// An exitStatus ends the program with no message: the command has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitError is the status of every error, so that none passes for one of ask's answers.
const exitError exitStatus = 2

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := run(ctx, os.Args[1:])
	if err == nil {
		return
	}
	status, said := errors.AsType[exitStatus](err)
	if !said {
		status = exitError
		note("assent: %v", err)
	}
	os.Exit(int(status))
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if slices.Equal(args, []string{"--version"}) { // no command's flag: among ask's values, it must not read as "confirmed"
		say("%s", versionLine())
		return nil
	}
	if len(args) >= 3 && args[0] == "git" && args[1] == "shim" { // the arguments are git's, so none is parsed or checked
		return runGitShim(ctx, args[2], args[3:])
	}
	var commands cli
	afterHelp := 0
	if (args[0] == "receipt" || args[0] == "audit") && len(args) > 3 { // as for ask below: help must not read as "verified"
		afterHelp = int(exitError)
	}
	if args[0] == "ask" {
		if len(args) > 2 { // a stray -h among a script's values must not read as "confirmed"
			afterHelp = int(exitError)
		}
		if i := slices.Index(args, "--"); i >= 0 {
			args, commands.Ask.command = args[:i], args[i+1:]
		}
	}
	if i := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		return fmt.Errorf("argument %d is not UTF-8: convert it, for example with iconv", i+1) // kong would alter it
	}
	unsetBlankSettings()
	if len(args) == 4 && slices.Equal(args[:3], []string{"gate", "hook", "--harness"}) {
		return hookCmd{Harness: args[3]}.Run(ctx) // before every tool call, so it skips building the grammar
	}
	parsed, err := grammar(&commands,
		kong.Exit(func(int) { os.Exit(afterHelp) }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(slog.New(slog.NewTextHandler(os.Stderr, nil))),
	).Parse(args)
	if err != nil {
		return usageError(err)
	}
	return parsed.Run()
}

func grammar(commands *cli, options ...kong.Option) *kong.Kong {
	for _, channel := range channels.All {
		commands.Serve.Plugins = append(commands.Serve.Plugins, channel.NewSettings())
		commands.Service.Install.Plugins = append(commands.Service.Install.Plugins, channel.NewSettings())
	}
	return kong.Must(commands, append(options,
		kong.Name("assent"),
		kong.Description("Assent holds an AI agent's action until named people approve it in a messenger, and keeps proof."),
		agentVars(),
		kong.DefaultEnvars("ASSENT"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
	)...)
}

func usageError(err error) error {
	command := "assent"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	return fmt.Errorf("%w\nSee %s --help", err, command)
}

// unsetBlankSettings gives a blank variable, as Compose and CI systems pass on, the flag's default.
func unsetBlankSettings() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ASSENT_") && value == "" {
			_ = os.Unsetenv(name)
		}
	}
}

// say prints a line of a result. Nothing in it can drive the terminal.
func say(format string, args ...any) { fmt.Println(visible.String(fmt.Sprintf(format, args...))) }

// note is say for stderr.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, visible.String(fmt.Sprintf(format, args...)))
}

// version is set by the linker: -ldflags '-X main.version=v1.2.3'.
var version string

func versionLine() string {
	built := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return "assent " + cmp.Or(version, built, "(devel)") + " " + runtime.GOOS + "/" + runtime.GOARCH + " " + runtime.Version()
}
