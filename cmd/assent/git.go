package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/agents"
	"assent/gate/ask"
	"assent/gate/githook"
	"assent/gate/install"
	"assent/gate/login"
	"assent/internal/self"
	"assent/internal/visible"
)

type gitCmd struct {
	Install    gitInstallCmd   `cmd:"" help:"Add a pre-push hook to a repository, or with --server a pre-receive hook."`
	Uninstall  gitUninstallCmd `cmd:"" help:"Take the hooks out, and put back those that were there."`
	PrePush    prePushCmd      `cmd:"" help:"Ask about a push that is leaving. The hook runs this."`
	PreReceive preReceiveCmd   `cmd:"" help:"Ask about a push that is arriving. The hook runs this."`
}

type gitInstallCmd struct {
	Dir    string   `arg:"" optional:"" default:"." type:"path" help:"The repository. Default: the one around this folder."`
	Server bool     `help:"Guard a bare repository against every pusher."`
	Pusher string   `placeholder:"HOW" help:"Where the server names the pusher: gitlab, gitea, ssh or env:NAME."`
	Ref    []string `placeholder:"PATTERN" help:"Guard only these refs, such as main or refs/tags/v*. Default: all."`

	RefuseBreakGlass bool `help:"Have the server's hook reject a push that was confirmed by breaking the glass."`
}

func (gitInstallCmd) Help() string {
	return `A hook that is already there still runs: a pre-push hook after the approval, a pre-receive hook before.
--server stores ASSENT_URL, ASSENT_CLIENT_ID and ASSENT_CLIENT_SECRET in the repository's folder; the
client needs names_requester.

Examples:

	assent git install
	assent git install --server /srv/git/app.git --pusher ssh --ref main --ref 'release/*'`
}

func (c *gitInstallCmd) Run(ctx context.Context) error {
	if !c.Server && (c.Pusher != "" || len(c.Ref) > 0 || c.RefuseBreakGlass) {
		return errors.New("--pusher, --ref and --refuse-break-glass are for a server's hook: add --server, or leave them out")
	}
	binary, err := install.Binary()
	if err != nil {
		return err
	}
	if strings.Contains(binary, "/go-build") {
		return errors.New("what `go run` builds does not last, and hooks need a program that does: run `go install ./cmd/assent`, and repeat with that")
	}
	repo, err := githook.Find(ctx, c.Dir)
	if err != nil {
		return err
	}
	if c.Server {
		return c.atServer(repo, binary)
	}
	installed, err := repo.Install(binary)
	if err != nil {
		return err
	}
	sayInstalled(installed, "once a push is approved")
	if _, err := login.Find(); errors.Is(err, login.ErrNone) {
		say("Pushes are refused until you log in: %s", self.Command("login", "URL"))
	}
	return nil
}

func (c *gitInstallCmd) atServer(repo githook.Repository, binary string) error {
	server, err := githook.NewServerSettings(githook.Pusher(c.Pusher), c.Ref)
	if err != nil {
		return err
	}
	server.RefuseBreakGlass = c.RefuseBreakGlass
	installed, err := repo.InstallServer(binary, server)
	if err != nil {
		return err
	}
	sayInstalled(installed, "first")
	say("So that pushers' own hooks do not ask as well, add this to the host's policy, with the URL that they push to:\n")
	say("gate:\n  guarded_remotes:\n    - %s", guardedRemote(repo.GitDir, server.Refs))
	return nil
}

func guardedRemote(url string, refs []string) string {
	if len(refs) == 0 {
		return "{url: " + strconv.Quote(url) + "}"
	}
	quoted := make([]string, len(refs))
	for i, ref := range refs {
		quoted[i] = strconv.Quote(ref)
	}
	return "{url: " + strconv.Quote(url) + ", refs: [" + strings.Join(quoted, ", ") + "]}"
}

func sayInstalled(installed githook.Installed, whenKeptRuns string) {
	say("Installed %s", installed.Hook)
	if installed.Kept != "" {
		say("The hook that was there runs %s, from %s", whenKeptRuns, installed.Kept)
	}
}

type gitUninstallCmd struct {
	Dir    string `arg:"" optional:"" default:"." type:"path" help:"The repository. Default: the one around this folder."`
	Server bool   `hidden:""` // as given to install; both kinds of hook are found without it
}

func (c *gitUninstallCmd) Run(ctx context.Context) error {
	repo, err := githook.Find(ctx, c.Dir)
	if err != nil {
		return err
	}
	removed, err := repo.Uninstall()
	for _, path := range removed {
		say("Took Assent out of %s", path)
	}
	if err == nil && len(removed) == 0 {
		say("Nothing to change: %s has no hook of Assent's.", repo.GitDir)
	}
	return err
}

type prePushCmd struct {
	Remote string `arg:"" help:"The remote's name."`
	URL    string `arg:"" help:"Its URL. The refs come on stdin."`
	Hook   string `env:"-" hidden:""` // the path of the installed hook, if that is the caller
}

func (c *prePushCmd) Run(ctx context.Context) error {
	if c.Hook == "" {
		switch kept, err := githook.Upgrade(ctx, "."); {
		case err != nil:
			note("assent: %v", err)
		case kept != "":
			note("assent: %s ran before this push was approved. From now on it runs after.", kept)
		}
	}
	push := githook.PrePush{Hook: c.Hook, Remote: c.Remote, URL: c.URL, Stdout: os.Stdout, Stderr: os.Stderr}
	return push.Run(ctx, os.Stdin, showProgress(os.Stderr, true))
}

type preReceiveCmd struct {
	RefuseBreakGlass bool `env:"-" help:"Reject a push that was confirmed by breaking the glass, even if the hook was installed without this."`
}

func (c *preReceiveCmd) Run(ctx context.Context) error {
	ctx, pusher, stop := githook.Watch(ctx, os.Stderr)
	defer stop()
	// Git puts "remote: " before each line and may wrap it, which a QR code would not survive.
	if err := githook.PreReceive(ctx, os.Stdin, c.RefuseBreakGlass, showProgress(pusher, false)); err != nil {
		_, _ = fmt.Fprintln(pusher, visible.String("assent: "+err.Error()))
		return exitError
	}
	return nil
}

func showProgress(to io.Writer, qr bool) githook.ProgressFunc {
	var mu sync.Mutex
	questions := map[string]*ask.Printer{}
	return func(question string, r client.Result) {
		mu.Lock()
		defer mu.Unlock()
		if questions[question] == nil {
			questions[question] = &ask.Printer{To: to, QR: qr}
			_, _ = fmt.Fprintln(to, visible.String(question))
		}
		questions[question].Pending(r)
		questions[question].Confirmed(r)
	}
}

// runGitShim replaces this process with the real git, once any push among the arguments is approved.
func runGitShim(ctx context.Context, dir string, args []string) error {
	shim, err := gate.OpenShim(dir, agents.Profiles(), os.Stderr)
	if err != nil {
		return err
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	if args, err = shim.Decide(ctx, args); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			note("%s", line)
		}
		return exitStatus(1) // as for any push that fails
	}
	return fmt.Errorf("run %s: %w", git, syscall.Exec(git, append([]string{"git"}, args...), os.Environ()))
}
