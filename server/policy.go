package server

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/internal/postgres"
	"assent/internal/smallfile"
	"assent/internal/wait"
)

// withSecrets checks a policy, and reads the variables that its clients name.
func (c Config) withSecrets(text []byte, saved time.Time) (approval.PolicyFile, *policy.Policy, error) {
	file := approval.PolicyFile{Text: text, Saved: saved, Secrets: map[string]string{}}
	p, err := policy.Parse(text)
	if err != nil {
		return file, nil, err
	}
	for _, client := range p.Clients() {
		if client.SecretEnv == "" {
			continue
		}
		if file.Secrets[client.SecretEnv], err = c.Secret(client.SecretEnv); err != nil {
			return file, nil, err
		}
		if file.Secrets[client.SecretEnv] == "" {
			c.Log.Warn("a client cannot sign in, because its variable is not set", "client", client.ID, "variable", client.SecretEnv)
		}
	}
	return file, p, nil
}

// watchPolicy loads the policy's file when it has changed and settled, and at once when asked to.
// It reads by path, so it follows a file that is replaced, or a link that is pointed elsewhere.
func (h *Host) watchPolicy(ctx context.Context, cfg Config) {
	w := newWatch(fileVersion{text: string(cfg.Policy), saved: cfg.PolicySaved.UnixNano()})
	tick := time.NewTicker(readEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-cfg.Reload:
			w = newWatch(readVersion(cfg.PolicyPath))
			h.reload(ctx, cfg, w.seen)
		case <-tick.C:
			if w.due(readVersion(cfg.PolicyPath), time.Now()) {
				h.reload(ctx, cfg, w.seen)
			}
		}
	}
}

// reload loads v and logs the result. It waits out an outage of the database, unless the file changes meanwhile.
func (h *Host) reload(ctx context.Context, cfg Config, v fileVersion) {
	log := cfg.Log.With("file", cfg.PolicyPath)
	p, err := h.load(ctx, cfg, v)
	if postgres.Unavailable(err) && ctx.Err() == nil {
		log.Warn("the policy waits for the database", "error", err)
		_ = wait.Poll(ctx, pollEvery, func() (bool, error) {
			if readVersion(cfg.PolicyPath) != v {
				return true, nil
			}
			p, err = h.load(ctx, cfg, v)
			return !postgres.Unavailable(err), nil
		})
	}
	switch {
	case err == nil:
		log.Info("policy loaded", "hash", approval.PolicyHash([]byte(v.text)))
		for _, notice := range p.Notices() {
			log.Warn("policy notice", "notice", notice)
		}
	case ctx.Err() == nil && !postgres.Unavailable(err):
		log.Error("the policy is not loaded, and the last one stays in force", "error", err)
	}
}

func (h *Host) load(ctx context.Context, cfg Config, v fileVersion) (*policy.Policy, error) {
	f := &h.policyFile
	f.mu.Lock()
	defer f.mu.Unlock()
	file, p, fault := cfg.withSecrets([]byte(v.text), time.Unix(0, v.saved))
	if v.fault != "" {
		fault = errors.New(v.fault)
	}
	if fault != nil {
		f.refused, f.fault = []byte(v.text), fault
		if err := h.Approvals.Policies.Refuse(ctx, f.refused, fault); err != nil {
			return nil, errors.Join(fault, err)
		}
		return nil, fault
	}
	if inForce, err := h.Approvals.Policies.Status(ctx); err == nil && inForce.Refusal != nil && inForce.Hash == approval.PolicyHash(file.Text) {
		file.Saved = time.Now() // a changed file or a signal undoes a refusal, even if an older copy was moved back
	}
	if _, err := h.remember(ctx); err != nil {
		return nil, err
	}
	file.Ended = h.memory.ended.get().Ended
	if err := h.Approvals.Policies.Load(ctx, file); err != nil {
		return nil, err
	}
	f.lastValid, f.refused, f.fault = file, nil, nil
	return p, nil
}

// A policyFileState is the result of this replica's attempts to load its policy file.
type policyFileState struct {
	mu        sync.Mutex
	lastValid approval.PolicyFile
	// refused is a later version that could not be loaded, and fault why not.
	refused []byte
	fault   error
	// loaded is set once lastValid has been in force. From then on another replica may replace it.
	loaded bool
}

// putInForce loads the last valid file into the database: at the start, and when the database has gone
// back to an older policy.
func (f *policyFileState) putInForce(ctx context.Context, s *Store, unsure bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	file := f.lastValid
	file.Past = identity.Past{Ended: s.memory.ended.get().Ended, Unsure: unsure}
	if err := s.Approvals.Policies.Load(ctx, file); err != nil && (!f.loaded || !errors.Is(err, approval.ErrStalePolicy)) {
		return err
	}
	if f.loaded = true; f.fault != nil {
		return s.Approvals.Policies.Refuse(ctx, f.refused, f.fault)
	}
	return nil
}

const (
	readEvery = 500 * time.Millisecond
	// settleFor is how long a changed file must stay the same before it is loaded. The first half
	// of a policy can be valid, and loading it would end the accounts of the people in the second.
	settleFor = 2 * time.Second
)

// A fileVersion is the result of reading a file once. Saving the same text again makes a new one.
type fileVersion struct {
	text  string
	saved int64  // in Unix nanoseconds
	fault string // why it could not be read
}

func readVersion(path string) fileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{fault: err.Error()}
	}
	if !info.Mode().IsRegular() { // reading a pipe could block for ever
		return fileVersion{fault: "it is not a regular file, so it cannot be read again"}
	}
	text, err := smallfile.Read(path, policy.MaxBytes)
	if err != nil {
		return fileVersion{fault: err.Error()}
	}
	return fileVersion{text: string(text), saved: info.ModTime().UnixNano()}
}

// A fileWatch tells when a file has changed and settled.
type fileWatch struct {
	taken, seen fileVersion
	since       time.Time // when seen was first seen
}

func newWatch(taken fileVersion) fileWatch { return fileWatch{taken: taken, seen: taken} }

// due takes the latest reading of the file. It is true once for each version that lasts for [settleFor].
func (w *fileWatch) due(v fileVersion, now time.Time) bool {
	if v != w.seen {
		w.seen, w.since = v, now
	}
	if v == w.taken || now.Sub(w.since) < settleFor {
		return false
	}
	w.taken = v
	return true
}
