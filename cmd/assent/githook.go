package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"assent/approval/client"
	"assent/internal/ask"
	"assent/internal/gate/githook"
	"assent/internal/visible"
)

type prePushCmd struct {
	Remote string `arg:"" help:"The remote's name."`
	URL    string `arg:"" help:"Its URL. The refs come on stdin."`
}

func (c *prePushCmd) Run(ctx context.Context) error {
	return githook.PrePush(ctx, c.URL, os.Stdin, showProgress(os.Stderr, true))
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

func showProgress(to io.Writer, qr bool) githook.Progress {
	var mu sync.Mutex
	questions := map[string]*ask.Progress{}
	return func(question string, r client.Result) {
		mu.Lock()
		defer mu.Unlock()
		if questions[question] == nil {
			questions[question] = &ask.Progress{To: to, QR: qr}
			_, _ = fmt.Fprintln(to, visible.String(question))
		}
		questions[question].Pending(r)
	}
}
