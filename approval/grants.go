package approval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/audit"
)

// ErrNoGrant means that a grant is unknown, or is not this person's to end.
var ErrNoGrant = errors.New("no such grant")

// A grantRow is a row of grants.
type grantRow struct {
	id        string
	key       []byte // see [rules.Terms.GrantKey]
	expiresAt time.Time
	ended     bool
	terms     json.RawMessage
}

var grantSchema = rowauth.Schema[grantRow]{
	Table: "grants", Key: []string{"id"}, Signed: []string{"key", "expires_at", "ended", "terms"},
	Fields: func(r *grantRow) []any { return []any{&r.id, &r.key, &r.expiresAt, &r.ended, &r.terms} },
	Name:   func(r *grantRow) string { return r.id },
}

// A storedGrant is a grant with the row that it was read from.
type storedGrant struct {
	rules.GrantRecord
	row grantRow
}

func (s *store) saveGrant(ctx context.Context, tx pgx.Tx, u update) error {
	terms, err := json.Marshal(u.Grant)
	if err != nil {
		return err
	}
	return s.grants.Save(ctx, tx, grantRow{id: u.Grant.ID, key: u.GrantKey(), expiresAt: u.Grant.ExpiresAt, terms: terms})
}

// liveGrants returns the grants that meet an SQL condition, which may end in a locking clause.
func (s *store) liveGrants(ctx context.Context, db querier, condition string, args ...any) (grants []storedGrant, err error) {
	rows, err := s.grants.Select(ctx, db, `NOT ended AND expires_at > clock_timestamp() AND `+condition, args...)
	for _, row := range rows {
		g := storedGrant{row: row}
		if json.Unmarshal(row.terms, &g.GrantRecord) == nil && !row.ended { // one that makes no sense covers nothing
			grants = append(grants, g)
		}
	}
	return grants, err
}

// grantFor returns a grant that covers a draft, or nil. It cannot be revoked until tx ends.
// A grant lapses when an account that gave it is unenrolled.
func (s *store) grantFor(ctx context.Context, tx querier, d rules.Draft) (*rules.GrantRecord, error) {
	if d.Offer == nil {
		return nil, nil
	}
	grants, err := s.liveGrants(ctx, tx, `key = $1 ORDER BY expires_at DESC LIMIT 1 FOR SHARE`, d.GrantKey())
	if err != nil || len(grants) == 0 || !bytes.Equal(grants[0].row.key, d.GrantKey()) {
		return nil, err
	}
	for _, v := range grants[0].Votes {
		if now, err := s.cfg.Identities.Identify(ctx, tx, v.By); err != nil || now.Person != v.By.Person {
			return nil, err
		}
	}
	return &grants[0].GrantRecord, nil
}

// Grants returns the live grants that a person asked for or gave, or for an auditor all, the first to end first.
func (s *People) Grants(ctx context.Context, person string) (grants []rules.Grant, err error) {
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return nil, err
	}
	all, err := s.liveGrants(ctx, s.db, `true ORDER BY expires_at`)
	if err != nil {
		return nil, fmt.Errorf("list grants: %w", err)
	}
	for _, g := range all {
		if g.Involves(person) || p.IsAuditor(person) {
			grants = append(grants, g.Grant)
		}
	}
	return grants, nil
}

// RevokeGrant ends a grant that an account's person may see among their [People.Grants], and any other that
// covers the same requests, so that the next of those is asked. It returns how many were still in force, or
// [ErrNoGrant]. What they have already confirmed stays confirmed. It may be repeated.
func (s *People) RevokeGrant(ctx context.Context, id string, by rules.Account) (ended int, err error) {
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return 0, err
	}
	defer s.cfg.Revoked(ctx)
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var chosen rules.Grant
		row, err := s.grants.Find(ctx, tx, func(r grantRow) bool { return r.id == id && json.Unmarshal(r.terms, &chosen) == nil }, `id = $1`, queryable(id))
		if err == nil {
			by, err = s.cfg.Identities.Identify(ctx, tx, by)
		}
		if errors.Is(err, rowauth.ErrNoRow) || err == nil && !chosen.Involves(by.Person) && !p.IsAuditor(by.Person) {
			return ErrNoGrant
		} else if err != nil {
			return err
		}
		alike, err := s.liveGrants(ctx, tx, `key = $1 ORDER BY id FOR UPDATE`, row.key)
		for ; ended < len(alike) && err == nil; ended++ {
			err = s.endGrant(ctx, tx, alike[ended], by.Actor(), "revoked")
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("revoke grant: %w", err)
	}
	return ended, nil
}

// endGrants ends the chosen live grants, and returns them.
func (s *store) endGrants(ctx context.Context, tx pgx.Tx, reason string, chosen func(storedGrant) bool) (ended []rules.Grant, err error) {
	grants, err := s.liveGrants(ctx, tx, `true ORDER BY id FOR UPDATE`)
	for _, g := range grants {
		if err == nil && chosen(g) {
			ended, err = append(ended, g.Grant), s.endGrant(ctx, tx, g, audit.System, reason)
		}
	}
	return ended, err
}

// endGrant writes its entry into the trail of the transaction that started the grant.
func (s *store) endGrant(ctx context.Context, tx pgx.Tx, g storedGrant, actor, reason string) error {
	g.row.ended = true
	if err := s.grants.Save(ctx, tx, g.row); err != nil {
		return err
	}
	// As for any entry of a transaction, its row lock keeps the trail in order.
	if _, err := tx.Exec(ctx, `SELECT FROM transactions WHERE id = $1 FOR NO KEY UPDATE`, g.Transaction); err != nil {
		return err
	}
	return s.cfg.Audit.Append(ctx, tx, audit.Entry{
		Event: "grant_ended", Actor: actor, Reason: reason, Grant: g.ID,
		Transaction: g.Transaction, Client: g.Client, Action: g.Action, Requester: g.Requester,
	})
}
