// Package witness keeps the newest checkpoint of the host's audit log that this machine has seen, and has the host
// prove that each later one extends it. Nothing here takes part in judging a call, so it cannot delay or block one.
package witness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"assent/gate/login"
	"assent/internal/atomicfile"
)

const (
	// hostTimeout bounds the host's reply. A check waits twice as long for its turn.
	hostTimeout = 15 * time.Second
	// A proof is overdue after both of these. Time alone would count the weekend for which a laptop was shut.
	overdueAfter, overdueChecks = 24 * time.Hour, 10
)

// A Witness is safe for concurrent use, and any number of processes may share its folder.
type Witness struct {
	// Dir has a file for each host, and a folder for each finding.
	Dir string
	Now func() time.Time
}

// Open returns the witness of this process's user. Its folder is among the settings, which the gate guards
// and which, unlike a cache, nothing tidies away.
func Open() (Witness, error) {
	dir, err := login.Dir()
	return Witness{filepath.Join(dir, "witness"), time.Now}, err
}

// A Memory is what a witness knows of the log at one address.
type Memory struct {
	// Kept is the newest checkpoint. It is zero until the host has shown one.
	Kept Checkpoint `json:"kept,omitzero"`
	// RestoresAfter is the time, by the host's clock, up to which a restore is older than Kept.
	RestoresAfter time.Time `json:"restores_after,omitzero"`
	// Unproven is zero if the last check reached a verdict.
	Unproven Unproven `json:"unproven,omitzero"`
}

// Unproven is a run of checks that reached no verdict.
type Unproven struct {
	Since  time.Time `json:"since"`
	Checks int       `json:"checks"`
	// Cause is that of the last one.
	Cause string `json:"cause"`
}

// Overdue reports whether the host has gone without a proof for too long to put it down to an outage.
func (u Unproven) Overdue(now time.Time) bool {
	return u.Checks >= overdueChecks && now.Sub(u.Since).Abs() >= overdueAfter
}

// Check compares the host's log with the kept checkpoint, and saves any [Finding]. A host that fails to answer is
// recorded in the result: an error means that the witness could not use its own folder.
func (w Witness) Check(ctx context.Context, l login.Login) (Memory, error) {
	unlock, err := w.lock(ctx) // over the request too, so that no reply is compared with a checkpoint that is newer than it
	if err != nil {
		return Memory{}, err
	}
	defer unlock()
	m, err := w.Memory(l.URL)
	if errors.Is(err, errDamaged) {
		err = w.record(l.URL, Finding{Kind: Forgotten, At: w.Now()})
	}
	if err != nil {
		return Memory{}, err
	}
	next, findings, err := w.ask(ctx, l, m)
	if err != nil {
		if next = m; m.Unproven.Checks == 0 {
			next.Unproven.Since = w.Now()
		}
		next.Unproven.Checks++
		next.Unproven.Cause = fmt.Sprintf("%.500s", err)
	}
	// The findings are saved first. After a crash in between, the next check makes them again.
	for _, f := range findings {
		if err := w.record(l.URL, f); err != nil {
			return Memory{}, err
		}
	}
	return next, saveJSON(w.memoryPath(l.URL), next)
}

func (w Witness) ask(ctx context.Context, l login.Login, m Memory) (Memory, []Finding, error) {
	host, err := l.Client()
	if err != nil {
		return Memory{}, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	asked := w.Now()
	reply, err := host.Consistency(ctx, m.Kept.Size, m.RestoresAfter)
	if err != nil {
		return Memory{}, nil, explainRefusal(err)
	}
	return m.compare(reply, asked)
}

var errDamaged = errors.New("the kept checkpoint is damaged")

// Memory returns what is known of the log at an address, without calling the host.
func (w Witness) Memory(url string) (m Memory, err error) {
	text, err := os.ReadFile(w.memoryPath(url))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Memory{}, nil
	case err != nil:
		return Memory{}, fmt.Errorf("read the kept checkpoint: %w", err)
	case json.Unmarshal(text, &m) != nil || m.Kept.Note == "" && m.Unproven.Checks == 0:
		return Memory{}, errDamaged
	case m.Kept.Note != "":
		if m.Kept, err = openCheckpoint(m.Kept.Note, m.Kept.Key, m.Kept.SeenAt); err != nil {
			return Memory{}, errDamaged
		}
	}
	return m, nil
}

// memoryPath depends on the address alone, so that a new login carries on from the old one's checkpoint.
func (w Witness) memoryPath(url string) string {
	return filepath.Join(w.Dir, shortHash(strings.ToLower(strings.TrimRight(strings.TrimSpace(url), "/")))+".json")
}

func shortHash(items ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", items))
	return fmt.Sprintf("%x", sum[:8])
}

func (w Witness) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the witness's folder: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*hostTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(w.Dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}

func saveJSON[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "\t")
	if err != nil {
		return err
	}
	return save(path, string(text)+"\n")
}

func save(path, text string) error {
	return atomicfile.Write(path, atomicfile.Options{SyncFolder: true}, func(draft *os.File) error {
		_, err := draft.WriteString(text)
		return err
	})
}
