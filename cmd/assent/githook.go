package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"assent/approval/client"
	"assent/gate/ask"
	"assent/gate/githook"
	"assent/internal/visible"
)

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

type preReceiveCmd struct{}

func (preReceiveCmd) Run(ctx context.Context) error {
	ctx, pusher, stop := githook.Watch(ctx, os.Stderr)
	defer stop()
	// Git puts "remote: " before each line and may wrap it, which a QR code would not survive.
	if err := githook.PreReceive(ctx, os.Stdin, showProgress(pusher, false)); err != nil {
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
	}
}
