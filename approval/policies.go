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
	"assent/audit"
)

const newestPolicyID = `SELECT coalesce(max(id), 0) FROM policies`

type storedPolicy struct {
	*policy.Policy
	id   int64
	hash string
}

// A PolicyFile is a policy as a replica finds it.
type PolicyFile struct {
	Text []byte
	// Saved is when the file was written, if that is known. It tells going back to an earlier policy
	// on purpose from a replica that never got the later one.
	Saved time.Time
	// Secrets holds the values of the variables that its clients name in secret_env.
	Secrets map[string]string
}

// LoadPolicy puts a policy in force on every replica, or changes nothing. People whom it leaves out
// lose their accounts and credentials, and pending transactions that cannot do without them fail.
func (s *Service) LoadPolicy(ctx context.Context, f PolicyFile) error {
	p, err := policy.Parse(f.Text)
	if err != nil {
		return err
	}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if err := s.storePolicy(ctx, tx, f.Text, f.Saved); err != nil {
			return err
		}
		if err := s.endFallenGrants(ctx, tx, p); err != nil {
			return err
		}
		return s.identities.Sync(ctx, tx, roster(p, f.Secrets))
	})
	if err != nil {
		return fmt.Errorf("load policy: %w", err)
	}
	if err := s.eachPending(ctx, s.settle, `true`); err != nil { // each is settled anyway before it is next read or answered
		s.log.Warn("the policy is in force, but some pending transactions have yet to be held against it", "error", err)
	}
	return nil
}

// storePolicy makes text the newest policy, unless it already is. It shuts out other loaders until tx ends.
func (s *Service) storePolicy(ctx context.Context, tx pgx.Tx, text []byte, saved time.Time) error {
	if _, err := tx.Exec(ctx, `LOCK policies IN EXCLUSIVE MODE`); err != nil {
		return err
	}
	var inForce, known bool
	var loaded time.Time
	err := tx.QueryRow(ctx, `SELECT text = $1, EXISTS (SELECT FROM policies WHERE text = $1), loaded_at FROM policies ORDER BY id DESC LIMIT 1`,
		text).Scan(&inForce, &known, &loaded)
	switch {
	case inForce || err != nil && !errors.Is(err, pgx.ErrNoRows):
		return err
	case known && !saved.IsZero() && saved.Before(loaded):
		return fmt.Errorf("this policy was replaced by another at %s: give this replica that one, or to go back on purpose, save this file again",
			loaded.UTC().Format(time.RFC3339))
	}
	if _, err := tx.Exec(ctx, `INSERT INTO policies (text) VALUES ($1)`, text); err != nil {
		return err
	}
	return s.audit.Append(ctx, tx, audit.Entry{Event: "policy_loaded", Actor: audit.System, PolicyHash: policyHash(text), PolicyText: string(text)})
}

func policyHash(text []byte) string { return hex.EncodeToString(digest(string(text))) }

func roster(p *policy.Policy, secrets map[string]string) identity.Roster {
	r := identity.Roster{MayLogIn: p.LoginPeople()}
	for _, person := range p.People() {
		r.People = append(r.People, person.ID)
		for _, a := range person.Accounts {
			r.Pinned = append(r.Pinned, identity.Account{Channel: a.Channel, ID: a.ID, Person: person.ID})
		}
	}
	for _, c := range p.Clients() {
		r.Clients = append(r.Clients, identity.Client{ID: c.ID, Owner: c.Owner, SecretEnv: c.SecretEnv, Secret: secrets[c.SecretEnv]})
	}
	return r
}

// Policy returns the policy in force.
func (s *Service) Policy(ctx context.Context) (*policy.Policy, error) {
	var id int64
	if err := s.db.QueryRow(ctx, newestPolicyID).Scan(&id); err != nil {
		return nil, fmt.Errorf("read policy: %w", err)
	}
	stored, err := s.policyByID(ctx, s.db, id)
	if err != nil {
		return nil, err
	}
	return stored.Policy, nil
}

// policyByID parses a stored policy only when it differs from the last one asked for.
func (s *Service) policyByID(ctx context.Context, db querier, id int64) (*storedPolicy, error) {
	if last := s.parsed.Load(); last != nil && last.id == id {
		return last, nil
	}
	var text []byte
	if err := db.QueryRow(ctx, `SELECT text FROM policies WHERE id = $1`, id).Scan(&text); errors.Is(err, pgx.ErrNoRows) {
		return nil, errors.New("no policy has been loaded: run assent serve first")
	} else if err != nil {
		return nil, fmt.Errorf("read policy: %w", err)
	}
	p, err := policy.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("read the stored policy: %w", err)
	}
	stored := &storedPolicy{Policy: p, id: id, hash: policyHash(text)}
	s.parsed.Store(stored)
	return stored, nil
}

// PolicyInForce returns the newest policy's text, with when it was loaded as Saved, and its hash.
func (s *Service) PolicyInForce(ctx context.Context) (f PolicyFile, hash string, err error) {
	if err := s.db.QueryRow(ctx, `SELECT text, loaded_at FROM policies ORDER BY id DESC LIMIT 1`).Scan(&f.Text, &f.Saved); err != nil {
		return f, "", fmt.Errorf("read policy: %w", err)
	}
	return f, policyHash(f.Text), nil
}
