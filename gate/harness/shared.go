package harness

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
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
// Nothing is shared for a call with no id, which could not be told from its repeat.
type sharedCall struct {
	dir, harness, id string
	sign             func(...string) string
	*gate.Call
}

// A leftVerdict is in a file, until the other hook takes it.
type leftVerdict struct {
	gate.Verdict
	Harness string
	At      time.Time
	// Signature also covers the file's name, and so the call.
	Signature string
}

// once returns decide, changed to share its verdict. The two hooks may run in turn or at the same time.
func (c sharedCall) once(decide func(context.Context) gate.Verdict) func(context.Context) gate.Verdict {
	return func(ctx context.Context) gate.Verdict {
		if c.dir == "" || c.id == "" || os.MkdirAll(c.dir, 0o700) != nil {
			return decide(ctx)
		}
		path := c.path(c.Script)
		lock := flock.New(path + ".lock")
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); ctx.Err() != nil {
			return gate.Verdict{Decision: gate.Refused}
		} else if err == nil {
			defer lock.Close()
			defer os.Remove(lock.Path())
		}
		if v, ok := c.take(path); ok {
			return v
		}
		v := decide(ctx)
		switch {
		case v.Decision != gate.Refused && c.Prelude != nil && c.Prelude.Code != "":
			c.leave(c.path(c.Prelude.Code+c.Script), v) // the next hook gets the rewritten call
		case v.Decision != gate.Passed: // after a refusal for lack of time too, the other hook must not spend the approval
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
	genuine := left.Signature != "" && hmac.Equal([]byte(left.Signature), []byte(c.signature(path, left)))
	return left.Verdict, genuine && left.Harness != c.harness && time.Since(left.At).Abs() < keepVerdict
}

func (c sharedCall) signature(path string, left leftVerdict) string {
	return c.sign(filepath.Base(path), strconv.Itoa(int(left.Decision)), left.Reason, left.Away, left.Harness, left.At.UTC().Format(time.RFC3339Nano))
}

// leave also clears away the verdicts that no hook came for, and the locks of hooks that were killed.
func (c sharedCall) leave(path string, v gate.Verdict) {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > gate.HookTimeout {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
	left := leftVerdict{Verdict: v, Harness: c.harness, At: time.Now()}
	left.Signature = c.signature(path, left)
	if text, err := json.Marshal(left); err == nil && left.Signature != "" {
		_ = os.WriteFile(path, text, 0o600)
	}
}
