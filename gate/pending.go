package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"assent/approval/client"
)

const (
	maxPending = 256
	// keepPending is how long past its deadline a pending call can be resumed.
	keepPending = time.Hour
)

// An OpenQuestion is one that a hook on this machine is waiting on.
type OpenQuestion struct {
	Session   string      `json:"session"`
	Question  string      `json:"question"`
	Step      client.Step `json:"step"`
	ExpiresAt time.Time   `json:"expires_at"`
}

// A pendingCall is a file that lets a repeated call find the transaction of its earlier attempt. It proves
// nothing: the host checks every use. One process locks it at a time, and the lock ends with that process.
type pendingCall struct {
	OpenQuestion
	Request        string `json:"request"` // a hash
	IdempotencyKey string `json:"idempotency_key"`
	TransactionID  string `json:"transaction_id"`
	// Shown is the last step for which the call was refused so that its link could be shown.
	Shown int `json:"shown"`

	path string
	lock *flock.Flock
}

func (g *Gate) pendingDir() string { return filepath.Join(g.cfg.CacheDir, "tickets") }

// readPending treats a file that is unreadable or too old as free.
func readPending(path string) *pendingCall {
	p, _ := readJSON[pendingCall](path)
	if time.Since(p.ExpiresAt) > keepPending {
		p = pendingCall{}
	}
	p.path = path
	return &p
}

// claimPending locks the file of an earlier attempt at a request, if no other process has it, and
// otherwise a free one. So two identical calls that run at once get a transaction each.
func (g *Gate) claimPending(request string, awaitsLock bool) (*pendingCall, error) {
	if err := os.MkdirAll(g.pendingDir(), 0o700); err != nil {
		return nil, err
	}
	for _, want := range []string{request, ""} {
		timeout := 20 * time.Millisecond // a status line takes the lock for an instant, to see whether it is free
		if awaitsLock && want != "" {
			timeout = 5 * time.Second
		}
		for n := range maxPending {
			if p, err := tryPending(filepath.Join(g.pendingDir(), strconv.Itoa(n)+".json"), want, timeout); p != nil || err != nil {
				return p, err
			}
		}
	}
	return nil, fmt.Errorf("%d calls on this machine are already waiting for approval", maxPending)
}

func tryPending(path, request string, timeout time.Duration) (*pendingCall, error) {
	if readPending(path).Request != request {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLockContext(ctx, 2*time.Millisecond); !locked {
		if errors.Is(err, context.DeadlineExceeded) {
			err = nil
		}
		return nil, err
	}
	p := readPending(path)
	if p.lock = lock; p.Request != request {
		return nil, lock.Unlock()
	}
	return p, nil
}

func (p *pendingCall) save() error { return writeJSON(p.path, p) }

// discard frees the file for any request. Its lock file stays: others may have it open.
func (p *pendingCall) discard() { _ = os.Remove(p.path) }

func (p *pendingCall) release() { _ = p.lock.Unlock() }

// Waits lists what this user's hooks are waiting for now.
func Waits() ([]OpenQuestion, error) {
	dir, err := cacheDir()
	if err != nil {
		return nil, err
	}
	return New(Config{CacheDir: dir}).Waits()
}

// Waits lists what the hooks that share this gate's folders are waiting for now.
func (g *Gate) Waits() ([]OpenQuestion, error) {
	names, err := fs.Glob(os.DirFS(g.pendingDir()), "*.json")
	var waits []OpenQuestion
	for _, name := range names {
		if p := readPending(filepath.Join(g.pendingDir(), name)); p.Step.Index > 0 && p.isLocked() {
			waits = append(waits, p.OpenQuestion)
		}
	}
	return waits, err
}

func (p *pendingCall) isLocked() bool {
	lock := flock.New(p.path + ".lock")
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
