package githook

import (
	"context"
	"errors"
	"io"
	"os"

	"assent/approval/client"
	"assent/internal/gate"
	"assent/internal/gate/push"
)

// Progress gets each pending state of each question, possibly from several goroutines.
type Progress func(question string, r client.Result)

// PrePush returns nil only if the push to url may go on. It runs in the folder that git gives a hook.
func PrePush(ctx context.Context, url string, stdin io.Reader, progress Progress) error {
	updates, err := push.ReadPrePush(stdin)
	if err != nil || len(updates) == 0 {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	g, err := gate.Open()
	if err != nil {
		return err
	}
	if verdict := g.Decide(ctx, callFor(dir, push.Push{URL: url, Updates: updates}, progress)); verdict.Decision == gate.Refused {
		return errors.New(verdict.Reason)
	}
	return nil
}

func callFor(dir string, p push.Push, progress Progress) gate.Call {
	p.Repo = push.Repo{Dir: dir}
	return gate.Call{Dir: dir, Typed: true, Push: &p, Progress: progress}
}
