package approval

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/rowauth"
	"assent/approval/rules"
)

// Voided counts what [Operator.Void] ended.
type Voided struct {
	Pending, Confirmed, Grants int
}

// Void ends all that could still allow an action. After a restore it may have been denied, revoked or used,
// and after a leak of the keys it may have been forged. It may be repeated.
func (s *Operator) Void(ctx context.Context, why client.Reason) (n Voided, err error) {
	if err := s.voidGrants(ctx, why, &n); err != nil {
		return Voided{}, err
	}
	// use_within is stored in nanoseconds.
	rows, _ := s.db.Query(ctx, `SELECT id FROM transactions WHERE outcome = 'pending'
		OR outcome = 'confirmed' AND CASE WHEN isfinite(ended_at) AND jsonb_typeof(terms->'use_within') = 'number'
			THEN extract(epoch FROM now() - ended_at) * 1e9 <= (terms->'use_within')::numeric END ORDER BY created_at`)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return Voided{}, fmt.Errorf("void transactions: %w", err)
	}
	for _, id := range ids {
		switch u, err := s.update(ctx, byID(id), always(rules.Void{Why: why})); {
		case err != nil && !isAltered(err):
			return Voided{}, fmt.Errorf("void transaction %s: %w", id, err)
		case len(u.Entries) == 0:
		case u.Voided:
			n.Confirmed++
		case u.Reason == why:
			n.Pending++
		}
	}
	if err := s.voidGrants(ctx, why, &n); err != nil { // a replica that has not noticed the loss may have started one meanwhile
		return Voided{}, err
	}
	return n, s.cfg.Identities.VoidSessions(ctx, string(why))
}

func (s *Operator) voidGrants(ctx context.Context, why client.Reason, n *Voided) error {
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		ended, err := s.endGrants(ctx, tx, string(why), func(storedGrant) bool { return true })
		n.Grants += len(ended)
		return err
	})
	if err != nil {
		return fmt.Errorf("void grants: %w", err)
	}
	return nil
}

// TakeOver is the part of a revocation that [rowauth.Authenticator.TakeOver] leaves. Any stored policy may be forged, so each
// loses its hash, and the next host to start loads its own file. Absences are forgotten, and so are the channels until then.
func (s *Operator) TakeOver(ctx context.Context, tx pgx.Tx) error {
	rows, err := s.policies.Unchecked(ctx, tx, `true ORDER BY id`)
	if err != nil {
		return err
	}
	emptied := make([]policyRow, len(rows))
	for i, row := range rows {
		emptied[i] = policyRow{id: row.Unchecked.id, text: []byte("{}"), loadedAt: time.Now()}
		if i < len(rows)-1 {
			continue
		}
		// Commands still need the newest, and no approval rests on them.
		if _, err := policy.Parse(row.Unchecked.text); err == nil {
			emptied[i].text = row.Unchecked.text
		}
	}
	if err := s.policies.Save(ctx, tx, emptied...); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `DELETE FROM absences; DELETE FROM channels`)
	return err
}

// A Revision is a state of a transaction that was once committed.
type Revision struct {
	Transaction string `json:"transaction"`
	Number      int    `json:"number"`
}

// Lost reports whether db lacks any of these revisions, and so has gone back in time.
func Lost(ctx context.Context, db rowauth.Querier, revisions []Revision) (lost bool, err error) {
	if len(revisions) == 0 {
		return false, nil
	}
	err = db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM jsonb_to_recordset($1) r (transaction text, number jsonb)
		WHERE NOT coalesce((SELECT progress->'revision' >= number FROM transactions WHERE id = transaction), false))`, revisions).Scan(&lost)
	if err != nil {
		return false, fmt.Errorf("look for recent changes: %w", err)
	}
	return lost, nil
}
