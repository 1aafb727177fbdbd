package githook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/push"
)

// ProgressFunc gets each pending state of each question and its confirmation, possibly from several goroutines.
type ProgressFunc func(question string, r client.Result)

var errDisconnected = errors.New("the server closed git's connection while the push waited")

// A PrePush is one run of the pre-push hook, in the folder that git gives it.
type PrePush struct {
	// Hook is the installed script's path, or "" if something else runs Assent.
	Hook string
	// Remote and URL are git's arguments.
	Remote, URL string
	// Stdout and Stderr are for the hook that was there before.
	Stdout, Stderr io.Writer
}

// Run returns nil only if git may send the push. The hook that was there before runs only once the
// push is allowed, because it may send something itself, as that of Git LFS does.
func (p PrePush) Run(ctx context.Context, stdin io.Reader, progress ProgressFunc) error {
	disconnected := watchConnection()
	refs, err := io.ReadAll(stdin)
	if err != nil {
		return err
	}
	updates, err := push.ReadPrePush(bytes.NewReader(refs))
	if err != nil {
		return err
	}
	if len(updates) == 0 {
		return p.runKept(ctx, refs)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	g, err := gate.Open(nil)
	if err != nil {
		return err
	}
	return g.DecidePush(ctx, callFor(dir, push.Push{URL: p.URL, Updates: updates}, progress), func() error {
		if disconnected() {
			return errDisconnected
		}
		if err := p.runKept(ctx, refs); err != nil || !disconnected() {
			return err
		}
		return errDisconnected
	})
}

func (p PrePush) runKept(ctx context.Context, refs []byte) error {
	h := hook(p.Hook)
	if h == "" || !exists(h.kept()) {
		return nil
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", `[ ! -x "$0`+keptSuffix+`" ] || exec `+h.runKept()+` "$@"`, p.Hook, p.Remote, p.URL)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(refs), p.Stdout, p.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%w)", h.kept(), err)
	}
	return nil
}

func callFor(dir string, p push.Push, progress ProgressFunc) gate.Call {
	p.Repo = push.Repo{Dir: dir}
	return gate.Call{Dir: dir, Typed: true, Push: &p, Progress: progress}
}
