package approval

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit"
)

// A PolicyFile is a policy as a replica finds it.
type PolicyFile struct {
	Text []byte
	// Saved is when the file was written, if that is known. It tells going back to an earlier policy
	// on purpose from a replica that never got the later one.
	Saved time.Time
	// Secrets has the values of the variables that its clients name in secret_env.
	Secrets map[string]string
	identity.Past
}

// ErrStalePolicy means that a replica's file is one that another has replaced. The fault is that
// replica's: the policy in force is the one that the team wants.
var ErrStalePolicy = errors.New("this policy was replaced by another")

// Load puts a policy in force on every replica, or changes nothing. People whom it leaves out
// lose their accounts and credentials, and pending transactions that cannot do without them fail.
func (s *Policies) Load(ctx context.Context, f PolicyFile) error {
	p, err := policy.Parse(f.Text)
	if err != nil {
		return err
	}
	return s.changePolicy(ctx, func(tx pgx.Tx, newest policyRow) (*storedPolicy, error) {
		stored, err := s.storePolicy(ctx, tx, newest, f)
		if err != nil {
			return nil, err
		}
		return stored, s.cfg.Identities.Sync(ctx, tx, roster(p, f))
	})
}

// changePolicy locks out other writers of the policy, gives store the newest row, and then takes
// from people whatever the policy that it returns no longer gives them.
func (s *Policies) changePolicy(ctx context.Context, store func(tx pgx.Tx, newest policyRow) (*storedPolicy, error)) error {
	var stored *storedPolicy
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		newest, err := s.lockNewestPolicy(ctx, tx)
		if err != nil {
			return err
		}
		if stored, err = store(tx, newest); err != nil {
			return err
		}
		if err := s.cfg.Identities.SuspendPeople(ctx, tx, stored.refusal.Suspended); err != nil {
			return err
		}
		_, err = s.endGrants(ctx, tx, "policy", func(g storedGrant) bool { return !g.ValidUnder(stored.Policy) })
		return err
	})
	if err != nil {
		return fmt.Errorf("load policy: %w", err)
	}
	s.cachePolicy(stored)
	if err := s.eachPending(ctx, s.settle, `true`); err != nil { // each is settled anyway before it is next read or answered
		s.cfg.Log.Warn("the policy is in force, but some pending transactions have yet to be checked against it", "error", err)
	}
	return nil
}

// storePolicy makes a file the newest policy, unless it already is. People stay suspended until a file
// is saved after the refusal, so that a replica which restarts with the old file does not let them back.
func (s *Policies) storePolicy(ctx context.Context, tx pgx.Tx, newest policyRow, f PolicyFile) (*storedPolicy, error) {
	hash, savedEarlier := PolicyHash(f.Text), !f.Saved.IsZero() && f.Saved.Before(newest.loadedAt)
	if newest.hash == hash {
		if inForce, err := s.decodePolicy(newest); err != nil || newest.refusal == nil || savedEarlier && len(inForce.refusal.Suspended) > 0 {
			return inForce, err
		}
	} else if savedEarlier {
		var known bool
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM policies WHERE hash = $1)`, hash).Scan(&known); err != nil {
			return nil, err
		}
		if known {
			return nil, fmt.Errorf("%w at %s: give this replica that one, or to go back on purpose, save this file again",
				ErrStalePolicy, newest.loadedAt.UTC().Format(time.RFC3339))
		}
	}
	row, err := s.encodePolicy(f.Text)
	if err != nil {
		return nil, err
	}
	return s.appendPolicy(ctx, tx, newest, row, audit.Entry{Event: "policy_loaded", PolicyHash: hash, PolicyText: string(row.text)})
}

// PolicyHash identifies a policy's text, in the log and in its status.
func PolicyHash(text []byte) string { return hex.EncodeToString(digest(string(text))) }

func roster(p *policy.Policy, f PolicyFile) identity.Roster {
	r := identity.Roster{MayLogIn: p.LoginPeople(), Past: f.Past}
	for _, person := range p.People() {
		r.People = append(r.People, person.ID)
		for _, a := range person.Accounts {
			r.Pinned = append(r.Pinned, rules.Account{Channel: a.Channel, ID: a.ID, Person: person.ID})
		}
	}
	for _, c := range p.Clients() {
		r.Clients = append(r.Clients, identity.Client{ID: c.ID, Owner: c.Owner, SecretEnv: c.SecretEnv, Secret: f.Secrets[c.SecretEnv]})
	}
	return r
}

// InForce returns the policy in force.
func (s *Policies) InForce(ctx context.Context) (*policy.Policy, error) {
	stored, err := s.newestPolicy(ctx)
	if err != nil {
		return nil, err
	}
	return stored.Policy, nil
}

// Forget lets an older policy come into force. Call it when the database has gone back in time.
func (s *Policies) Forget() { s.cachedPolicy.Store(nil) }

// A PolicyStatus describes the policy in force.
type PolicyStatus struct {
	*policy.Policy
	// Text has no webhook's URL, and must not be modified. Hash is of the file, which has them.
	Text     []byte
	Hash     string
	LoadedAt time.Time
	// Refusal is set while a newer file is not in force.
	Refusal *PolicyRefusal
}

// Status returns the policy in force as it may be shown, or [ErrNoPolicy].
func (s *Policies) Status(ctx context.Context) (PolicyStatus, error) {
	stored, err := s.newestPolicy(ctx)
	if err != nil {
		return PolicyStatus{}, err
	}
	status := PolicyStatus{Policy: stored.Policy, Text: stored.row.text, Hash: stored.hash, LoadedAt: stored.row.loadedAt}
	if stored.row.refusal != nil {
		status.Refusal, status.LoadedAt = new(stored.refusal), stored.refusal.InForceSince
	}
	return status, nil
}
