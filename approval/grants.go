package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
	"assent/approval/policy"
	"assent/audit"
)

// ErrNoGrant means that a grant is unknown, has ended, or is not this person's to end.
var ErrNoGrant = errors.New("no such grant")

// liveGrants returns the grants that meet an SQL condition, which may end in a locking clause.
func liveGrants(ctx context.Context, db querier, condition string, args ...any) ([]storedGrant, error) {
	rows, _ := db.Query(ctx, `SELECT terms FROM grants WHERE NOT ended AND expires_at > clock_timestamp() AND `+condition, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (g storedGrant, err error) {
		err = row.Scan(&g)
		return g, err
	})
}

// grantFor returns a grant that covers a draft, or nil. It cannot be revoked until tx ends.
// A grant lapses with any account that gave it.
func (s *Service) grantFor(ctx context.Context, tx querier, d draft) (*storedGrant, error) {
	if d.Offer == nil {
		return nil, nil
	}
	grants, err := liveGrants(ctx, tx, `key = $1 ORDER BY expires_at DESC LIMIT 1 FOR SHARE`, d.grantKey())
	if err != nil || len(grants) == 0 {
		return nil, err
	}
	for _, v := range grants[0].Votes {
		if now, err := s.identities.Identify(ctx, tx, v.By); err != nil || now.Person != v.By.Person {
			return nil, err
		}
	}
	return &grants[0], nil
}

func (g Grant) concerns(p *policy.Policy, person string) bool {
	return person != "" && (person == g.Requester || slices.Contains(g.Approvers, person) || p.IsAuditor(person))
}

// Grants returns the live grants that a person asked for or gave, or for an auditor all, the first to end first.
func (s *Service) Grants(ctx context.Context, person string) (grants []Grant, err error) {
	p, err := s.Policy(ctx)
	if err != nil {
		return nil, err
	}
	all, err := liveGrants(ctx, s.db, `true ORDER BY expires_at`)
	if err != nil {
		return nil, fmt.Errorf("list grants: %w", err)
	}
	for _, g := range all {
		if g.concerns(p, person) {
			grants = append(grants, g.Grant)
		}
	}
	return grants, nil
}

// RevokeGrant ends one of the [Service.Grants] of an account's person, or returns [ErrNoGrant].
// What it has already confirmed stays confirmed.
func (s *Service) RevokeGrant(ctx context.Context, id string, by identity.Account) error {
	if !isToken(id) {
		return ErrNoGrant
	}
	p, err := s.Policy(ctx)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		grants, err := liveGrants(ctx, tx, `id = $1 FOR UPDATE`, id)
		if err == nil {
			by, err = s.identities.Identify(ctx, tx, by)
		}
		switch {
		case err != nil:
			return fmt.Errorf("revoke grant: %w", err)
		case len(grants) == 0 || !grants[0].concerns(p, by.Person):
			return ErrNoGrant
		}
		return s.endGrant(ctx, tx, grants[0].Grant, by.Actor(), "revoked")
	})
}

// endFallenGrants ends the grants whose action a new policy changes, or whose approvers it takes out.
func (s *Service) endFallenGrants(ctx context.Context, tx pgx.Tx, p *policy.Policy) error {
	grants, err := liveGrants(ctx, tx, `true FOR UPDATE`)
	for _, g := range grants {
		if err == nil && !g.standsUnder(p) {
			err = s.endGrant(ctx, tx, g.Grant, audit.System, "policy")
		}
	}
	return err
}

// endGrant writes its entry into the trail of the transaction that started the grant.
func (s *Service) endGrant(ctx context.Context, tx pgx.Tx, g Grant, actor, reason string) error {
	if _, err := tx.Exec(ctx, `UPDATE grants SET ended = true WHERE id = $1`, g.ID); err != nil {
		return err
	}
	// As for any entry of a transaction, its row lock keeps the trail in order.
	if _, err := tx.Exec(ctx, `SELECT FROM transactions WHERE id = $1 FOR NO KEY UPDATE`, g.Transaction); err != nil {
		return err
	}
	return s.audit.Append(ctx, tx, audit.Entry{
		Event: "grant_ended", Actor: actor, Reason: reason, Grant: g.ID,
		Transaction: g.Transaction, Client: g.Client, Action: g.Action, Requester: g.Requester,
	})
}
