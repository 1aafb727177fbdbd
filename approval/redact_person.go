package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit"
)

// redactionBatch is how many transactions one commit redacts. Nothing else is sealed meanwhile.
const redactionBatch = 200

// IdentityOf returns the accounts that the log shows a person to have had until a time. It refuses someone who still has one of them.
func (s *Operator) IdentityOf(ctx context.Context, person string, until time.Time) (rules.Identity, error) {
	who, known := rules.Identity{Person: person, Until: until}, false
	quoted, err := json.Marshal(person)
	if err != nil {
		return who, err
	}
	_, err = s.cfg.Audit.Affected(ctx, []string{`"person":` + string(quoted)}, func(e *audit.Entry) {
		if e.Person != person || e.Time.After(until) {
			return
		}
		a := rules.Account{Channel: e.Channel, ID: e.Account}
		if known = true; a.Channel != rules.Web && a.ID != "" && !who.Owns(a) {
			who.Accounts = append(who.Accounts, a)
		}
	})
	if err != nil {
		return who, err
	}
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return who, err
	}
	registered, err := s.cfg.Identities.Directory(ctx)
	if err != nil {
		return who, err
	}
	named, inPolicy := p.Person(person)
	switch {
	case !known && !inPolicy:
		return who, fmt.Errorf("%w person as %.128q in the log or the policy: give their id, as the policy spelt it", ErrNothingToRedact, person)
	case slices.ContainsFunc(registered, func(a identity.AccountStatus) bool { return who.Owns(a.Account) }),
		slices.ContainsFunc(named.Accounts, func(a policy.Account) bool { return who.Owns(rules.Account{Channel: a.Channel, ID: a.ID}) }):
		return who, NotRedactedError(fmt.Sprintf("%s still has accounts: remove them from the policy; or take their ids out of it, and run assent unenroll %[1]s", person))
	}
	return who, nil
}

// RedactPerson erases a person's account ids and address from the log, old policies, transactions, cards and grants. Their id in the
// policy stays, as the proof of who approved. It takes several commits, and may be repeated after a failure: the entries that tell
// which accounts were theirs go last.
func (s *Operator) RedactPerson(ctx context.Context, who rules.Identity, reason string) (done Redacted, err error) {
	r := audit.Redaction{Entry: audit.Entry{Actor: audit.System, Reason: "person", Person: who.Person, Note: reason}, Blank: who.EraseFromEntry}
	found, err := s.cfg.Audit.Affected(ctx, append(who.IDs(), who.Person), r.Blank)
	if err != nil {
		return done, err
	}
	rows, _ := s.db.Query(ctx, `SELECT unnest($1::text[]) UNION SELECT transaction_id FROM cards WHERE card->'to'->>'id' = ANY ($2) ORDER BY 1`,
		found.Transactions, who.IDs())
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return done, err
	}
	commit := func(targets audit.Targets, erase func(pgx.Tx) error) error {
		return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
			if err := erase(tx); err != nil {
				return err
			}
			r.Targets = targets
			blanked, err := s.cfg.Audit.Redact(ctx, tx, r)
			done.Entries, done.Transactions = done.Entries+blanked, done.Transactions+len(targets.Transactions)
			return err
		})
	}
	for batch := range slices.Chunk(ids, redactionBatch) {
		if err := commit(audit.Targets{Transactions: batch}, func(tx pgx.Tx) error { return s.eraseFromTransactions(ctx, tx, who, batch) }); err != nil {
			return done, err
		}
	}
	err = commit(audit.Targets{Rows: found.Rows}, func(tx pgx.Tx) error {
		// A grant lapses with the account that gave it.
		_, err := tx.Exec(ctx, `DELETE FROM grants WHERE EXISTS (SELECT FROM jsonb_array_elements(terms->'votes') vote
			WHERE vote->'by'->>'person' = $1 AND vote->'by'->>'id' = ANY ($2))`, who.Person, who.IDs())
		return errors.Join(err, s.cfg.Identities.Erase(ctx, tx, who), s.emptyReplacedPolicies(ctx, tx, time.Now()))
	})
	return done, err
}

func (s *Operator) eraseFromTransactions(ctx context.Context, tx pgx.Tx, who rules.Identity, ids []string) error {
	for _, id := range ids {
		t, err := s.loadForRedaction(ctx, tx, id)
		if err != nil {
			return err
		}
		erased, changed := who.EraseFrom(t.Transaction)
		if why := t.InUse(); changed && why != "" {
			return NotRedactedError(fmt.Sprintf("%s has a part in transaction %s, and %s", who.Person, id, why))
		}
		if _, err := tx.Exec(ctx, `DELETE FROM cards WHERE transaction_id = $1`, id); err != nil {
			return err
		}
		kept, err := cardRows(id, erased.Cards)
		if err := errors.Join(err, s.cards.Save(ctx, tx, kept...), s.replace(ctx, tx, erased)); err != nil {
			return err
		}
	}
	return nil
}
