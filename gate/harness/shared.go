package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"assent/gate"
)

// keepVerdict is how long a verdict waits for the call's other hook.
const keepVerdict = time.Minute

// A sharedCall is one that an agent may hand to the gate twice: through its own hooks, and through those that
// it borrows. Whichever hook comes first decides, and leaves its verdict for the other.
//
// Neither hook relies on the other being there. Any failure here only means that people are asked twice.
type sharedCall struct {
	dir, harness, id string
	*gate.Call
}

// A leftVerdict is in a file, until the other hook takes it.
type leftVerdict struct {
	gate.Verdict
	Harness string
	At      time.Time
}

// once returns decide, changed to share its verdict. The two hooks may run in turn or at the same time.
func (c sharedCall) once(decide func(context.Context) gate.Verdict) func(context.Context) gate.Verdict {
	return func(ctx context.Context) gate.Verdict {
		if c.dir == "" || os.MkdirAll(c.dir, 0o700) != nil {
			return decide(ctx)
		}
		path := c.path(c.Script)
		lock := flock.New(path + ".lock")
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); ctx.Err() != nil {
			return explained(gate.Verdict{})
		} else if err == nil {
			defer lock.Close()
			defer os.Remove(lock.Path())
		}
		if v, ok := c.take(path); ok {
			return v
		}
		v := decide(ctx)
		switch {
		case ctx.Err() != nil: // the other hook has to say for itself that it was cut off
		case v.Decision != gate.Refused && c.Prelude != nil && c.Prelude.Code != "":
			c.leave(c.path(c.Prelude.Code+c.Script), v) // the next hook gets the rewritten call
		case v.Decision != gate.Passed:
			c.leave(path, v)
		}
		return v
	}
}

// path covers all of a call that an approval does.
func (c sharedCall) path(script string) string {
	if script == "" {
		script = string(c.Input)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{c.Agent, c.Session, c.Prompt, c.id, c.Dir, c.Tool, script}))
	return filepath.Join(c.dir, fmt.Sprintf("%x", sum))
}

// take removes the verdict, so that it is used at most once. A hook never takes its own: that call is a repeat.
func (c sharedCall) take(path string) (gate.Verdict, bool) {
	var left leftVerdict
	text, err := os.ReadFile(path)
	if err != nil || os.Remove(path) != nil || json.Unmarshal(text, &left) != nil {
		return gate.Verdict{}, false
	}
	return explained(left.Verdict), left.Harness != c.harness && time.Since(left.At).Abs() < keepVerdict
}

// leave also clears away the verdicts that no hook came for, and the locks of hooks that were killed.
func (c sharedCall) leave(path string, v gate.Verdict) {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > gate.HookTimeout {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
	if text, err := json.Marshal(leftVerdict{v, c.harness, time.Now()}); err == nil {
		_ = os.WriteFile(path, text, 0o600)
	}
}
