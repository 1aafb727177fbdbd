package gate

import (
	"context"
	"encoding/json"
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
	maxTickets = 256
	// keepTicket is how long past its deadline a ticket that nobody holds can be picked up.
	keepTicket = time.Hour
)

// A Wait is a question that a hook on this machine is waiting on.
type Wait struct {
	Session   string      `json:"session"`
	Question  string      `json:"question"`
	Step      client.Step `json:"step"`
	ExpiresAt time.Time   `json:"expires_at"`
}

// A ticket lets a repeated call find the transaction of its earlier attempt. It proves nothing: the
// host checks every use. One process holds it at a time, by a lock that ends with that process.
type ticket struct {
	Wait
	Request        string `json:"request"` // a hash
	IdempotencyKey string `json:"idempotency_key"`
	TransactionID  string `json:"transaction_id"`
	// Shown is the last step for which the call was refused so that its link could be shown.
	Shown int `json:"shown"`

	path string
	lock *flock.Flock
}

func (g *Gate) ticketDir() string { return filepath.Join(g.cfg.CacheDir, "tickets") }

// readTicket takes a file that cannot be read for a free one.
func readTicket(path string) *ticket {
	t := &ticket{}
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, t) != nil || time.Since(t.ExpiresAt) > keepTicket {
		t = &ticket{}
	}
	t.path = path
	return t
}

// claimTicket takes a request's ticket if there is one that nobody holds, and otherwise a blank
// one. So two identical calls that run at once get a transaction each.
func (g *Gate) claimTicket(request string, patient bool) (*ticket, error) {
	if err := os.MkdirAll(g.ticketDir(), 0o700); err != nil {
		return nil, err
	}
	for _, want := range []string{request, ""} {
		// A status line holds a lock for an instant to see whether anyone else does.
		patience := 20 * time.Millisecond
		if patient && want != "" {
			patience = 5 * time.Second
		}
		for n := range maxTickets {
			if t, err := tryTicket(filepath.Join(g.ticketDir(), strconv.Itoa(n)+".json"), want, patience); t != nil || err != nil {
				return t, err
			}
		}
	}
	return nil, fmt.Errorf("%d calls on this machine are already waiting for approval", maxTickets)
}

func tryTicket(path, request string, patience time.Duration) (*ticket, error) {
	if readTicket(path).Request != request {
		return nil, nil
	}
	moment, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(path + ".lock")
	if held, err := lock.TryLockContext(moment, 2*time.Millisecond); !held {
		if errors.Is(err, context.DeadlineExceeded) {
			err = nil
		}
		return nil, err
	}
	t := readTicket(path)
	if t.lock = lock; t.Request != request {
		return nil, lock.Unlock()
	}
	return t, nil
}

func (t *ticket) save() error { return writeJSON(t.path, t) }

// discard frees the ticket for any request. Its lock file stays: others may have it open.
func (t *ticket) discard() { _ = os.Remove(t.path) }

func (t *ticket) release() { _ = t.lock.Unlock() }

// Waits lists what this user's hooks are waiting for now.
func Waits() ([]Wait, error) {
	dir, err := cacheDir()
	if err != nil {
		return nil, err
	}
	return New(Config{CacheDir: dir}).Waits()
}

// Waits lists what the hooks that share this gate's folders are waiting for now.
func (g *Gate) Waits() ([]Wait, error) {
	names, err := fs.Glob(os.DirFS(g.ticketDir()), "*.json")
	var waits []Wait
	for _, name := range names {
		if t := readTicket(filepath.Join(g.ticketDir(), name)); t.Step.Index > 0 && t.held() {
			waits = append(waits, t.Wait)
		}
	}
	return waits, err
}

func (t *ticket) held() bool {
	lock := flock.New(t.path + ".lock")
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
