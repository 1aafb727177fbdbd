package approval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/policy"
	"assent/approval/rowauth"
	"assent/audit"
)

// ErrNoPolicy means that no host has put a policy in force yet.
var ErrNoPolicy = errors.New("no policy has been loaded: run assent serve first")

const newestPolicyID = `SELECT coalesce(max(id), 0) FROM policies`

// A policyRow is a row of policies.
type policyRow struct {
	id        int64
	text      []byte // without webhooks' URLs
	hash      string // of the file
	encrypted []byte // the file, if it differs from text
	refusal   json.RawMessage
	loadedAt  time.Time
}

var policySchema = rowauth.Schema[policyRow]{
	Table: "policies", Key: []string{"id"}, Signed: []string{"text", "hash", "encrypted", "refusal", "loaded_at"},
	Fields: func(r *policyRow) []any { return []any{&r.id, &r.text, &r.hash, &r.encrypted, &r.refusal, &r.loadedAt} },
	Name:   func(r *policyRow) string { return fmt.Sprint("policy ", r.id) },
}

// A storedPolicy is a row as the rules use it: without the people whom a refused file has suspended.
type storedPolicy struct {
	*policy.Policy
	hash    string
	refusal PolicyRefusal
	row     policyRow
}

func (s *Policies) encodePolicy(file []byte) (policyRow, error) {
	row := policyRow{text: policy.Redact(file), hash: PolicyHash(file)}
	cipher, err := s.cfg.Keys.Cipher()
	if err == nil && !bytes.Equal(row.text, file) {
		row.encrypted = cipher.Seal(nil, nil, file, nil)
	}
	return row, err
}

func (s *store) parsePolicy(row policyRow) (*policy.Policy, error) {
	if row.encrypted == nil {
		return policy.Parse(row.text)
	}
	cipher, err := s.cfg.Keys.Cipher()
	if err != nil {
		return nil, err
	}
	file, err := cipher.Open(nil, nil, row.encrypted, nil)
	if err != nil {
		return nil, err
	}
	return policy.Parse(file)
}

func (s *store) decodePolicy(row policyRow) (_ *storedPolicy, err error) {
	stored := &storedPolicy{hash: row.hash, row: row}
	if stored.Policy, err = s.parsePolicy(row); err == nil && row.refusal != nil {
		err = json.Unmarshal(row.refusal, &stored.refusal)
		stored.Policy = stored.Without(stored.refusal.Suspended)
	}
	if err != nil {
		return nil, fmt.Errorf("read the stored policy: %w", err)
	}
	return stored, nil
}

// lockNewestPolicy locks out other writers until tx ends. If the newest row was altered or deleted,
// the row that it returns has only an id, so that any policy file replaces it.
func (s *Policies) lockNewestPolicy(ctx context.Context, tx pgx.Tx) (newest policyRow, err error) {
	if _, err := tx.Exec(ctx, `LOCK policies IN EXCLUSIVE MODE`); err != nil {
		return newest, err
	}
	rows, err := s.policies.Unchecked(ctx, tx, `true ORDER BY id DESC LIMIT 1`)
	if len(rows) > 0 {
		newest, _ = s.policies.Check(rows[0])
		newest.id = rows[0].Unchecked.id
	}
	if cached := s.cachedPolicy.Load(); cached != nil && cached.row.id > newest.id {
		newest = policyRow{id: cached.row.id}
	}
	return newest, err
}

// appendPolicy stores a row after the newest, with its audit entry.
func (s *Policies) appendPolicy(ctx context.Context, tx pgx.Tx, newest, row policyRow, entry audit.Entry) (*storedPolicy, error) {
	row.id, row.loadedAt, entry.Actor = newest.id+1, time.Now(), audit.System
	if err := s.policies.Save(ctx, tx, row); err != nil {
		return nil, err
	}
	if err := s.cfg.Audit.Append(ctx, tx, entry); err != nil {
		return nil, err
	}
	return s.decodePolicy(row)
}

func (s *store) newestPolicy(ctx context.Context) (*storedPolicy, error) {
	var id int64
	if err := s.db.QueryRow(ctx, newestPolicyID).Scan(&id); err != nil {
		return nil, fmt.Errorf("read policy: %w", err)
	}
	return s.policyByID(ctx, s.db, id)
}

// policyByID never goes back to a policy older than one that this process has used, so deleting the
// newest row does not bring an earlier one into force.
func (s *store) policyByID(ctx context.Context, db querier, id int64) (*storedPolicy, error) {
	if cached := s.cachedPolicy.Load(); cached != nil && cached.row.id >= id {
		return cached, nil
	}
	rows, err := s.policies.Unchecked(ctx, db, `id = $1`, id)
	switch {
	case err != nil:
		return nil, fmt.Errorf("read policy: %w", err)
	case len(rows) == 0 || rows[0].Unchecked.id != id:
		return nil, ErrNoPolicy
	}
	row, err := s.policies.Check(rows[0])
	if err != nil {
		return nil, fmt.Errorf("%w: restart the host, or send it SIGHUP, to load its policy file again", err)
	}
	stored, err := s.decodePolicy(row)
	if err == nil {
		s.cachePolicy(stored)
	}
	return stored, err
}

func (s *store) cachePolicy(stored *storedPolicy) {
	for {
		cached := s.cachedPolicy.Load()
		if cached != nil && cached.row.id > stored.row.id || s.cachedPolicy.CompareAndSwap(cached, stored) {
			return
		}
	}
}

// RedactOld takes webhooks' URLs out of the policies that have no MAC yet, and signs them.
func (s *Policies) RedactOld(ctx context.Context, tx pgx.Tx) error {
	old, err := s.policies.Unchecked(ctx, tx, `mac IS NULL`)
	if err != nil {
		return err
	}
	for _, o := range old {
		row, err := s.encodePolicy(o.Unchecked.text)
		if err != nil {
			return err
		}
		row.id, row.loadedAt = o.Unchecked.id, o.Unchecked.loadedAt
		if err := s.policies.Save(ctx, tx, row); err != nil {
			return err
		}
	}
	return nil
}
