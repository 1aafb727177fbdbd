package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit"
)

// A NotRedactedError is a redaction that is refused as things stand, as opposed to one that failed.
type NotRedactedError string

func (e NotRedactedError) Error() string { return string(e) }

// ErrNothingToRedact means that the database does not know a transaction or a person.
var ErrNothingToRedact = errors.New("there is no such")

// Redacted is what a redaction did. A repeat of one blanks no entry.
type Redacted struct {
	Entries, Transactions int
	// Kept has the numbers that stay in a transaction's own row, because a sum or a budget adds them up.
	Kept policy.Values
}

// RedactTransaction erases a transaction's question, values and notes from the log, the search tables and its row, and has
// its cards redrawn without them. It is all one commit.
func (s *Operator) RedactTransaction(ctx context.Context, id, reason string) (done Redacted, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		t, err := s.loadForRedaction(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := s.dropGrantOf(ctx, tx, t); err != nil {
			return err
		}
		if why := t.InUse(); why != "" {
			return NotRedactedError(fmt.Sprintf("transaction %s cannot be redacted yet, since %s", id, why))
		}
		erased := update{State: t.State}
		erased.Transaction = t.Erased()
		done.Entries, err = s.cfg.Audit.Redact(ctx, tx, audit.Redaction{
			Entry:   audit.Entry{Actor: audit.System, Reason: "transaction", Note: reason, Transaction: t.ID, Client: t.Client, Action: t.Action, Requester: t.Requester},
			Targets: audit.Targets{Transactions: []string{t.ID}}, Blank: rules.EraseEntry,
		})
		if err != nil {
			return err
		}
		erased.Logged += min(done.Entries, 1)
		done.Transactions, done.Kept = 1, maps.Clone(erased.CurrentValues())
		maps.DeleteFunc(done.Kept, func(_, value string) bool { return value == "" })
		for _, k := range t.Cards {
			if k.To.InChat() && k.Ref != "" {
				erased.Draw = append(erased.Draw, rules.Drawing{Card: k})
			}
		}
		return errors.Join(s.replace(ctx, tx, erased.Transaction), s.queueJobs(ctx, tx, erased))
	})
	return done, err
}

func (s *Operator) loadForRedaction(ctx context.Context, tx pgx.Tx, id string) (*snapshot, error) {
	t, err := s.load(ctx, tx, byID(id), true)
	switch {
	case isAltered(err):
		return nil, fmt.Errorf("%w: run assent audit verify", err)
	case errors.Is(err, errNotFound):
		return nil, fmt.Errorf("%w transaction as %.64q: give its whole id", ErrNothingToRedact, id)
	}
	return t, err
}

// dropGrantOf deletes the grant that a transaction started, which repeats its values, unless that is still in force.
func (s *Operator) dropGrantOf(ctx context.Context, tx pgx.Tx, t *snapshot) error {
	if t.GrantedUntil.IsZero() {
		return nil
	}
	live, err := s.liveGrants(ctx, tx, `terms->>'transaction' = $1`, t.ID)
	if err != nil {
		return err
	} else if len(live) > 0 {
		return NotRedactedError(fmt.Sprintf("transaction %s cannot be redacted yet, since its grant is in force: have that revoked first", t.ID))
	}
	_, err = tx.Exec(ctx, `DELETE FROM grants WHERE terms->>'transaction' = $1`, t.ID)
	return err
}

// replace saves transactions with their terms, which nothing but a redaction changes.
func (s *store) replace(ctx context.Context, tx pgx.Tx, transactions ...rules.Transaction) error {
	rows := make([]transactionRow, len(transactions))
	for i, t := range transactions {
		terms, err := json.Marshal(t.Terms)
		if err == nil {
			rows[i], err = rowOf(&t, terms)
		}
		if err != nil {
			return err
		}
	}
	return s.transactions.Save(ctx, tx, rows...)
}

// RedactPolicies takes webhooks' URLs out of the policies that were loaded before a time. The first release logged them whole.
func (s *Operator) RedactPolicies(ctx context.Context, before time.Time, record audit.Entry) (done Redacted, err error) {
	r := audit.Redaction{Entry: record, Blank: func(e *audit.Entry) {
		if e.Event == "policy_loaded" && e.Time.Before(before) {
			e.PolicyText = string(policy.Redact([]byte(e.PolicyText)))
		}
	}}
	if r.Targets, err = s.cfg.Audit.Affected(ctx, []string{`"event":"policy_loaded"`}, r.Blank); err != nil {
		return done, err
	}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
		if err := s.emptyReplacedPolicies(ctx, tx, before); err != nil {
			return err
		}
		done.Entries, err = s.cfg.Audit.Redact(ctx, tx, r)
		return err
	})
	return done, err
}

// emptyReplacedPolicies leaves only their hashes, which is all that is read of them. The log has their text.
func (s *Operator) emptyReplacedPolicies(ctx context.Context, tx pgx.Tx, before time.Time) error {
	rows, err := s.policies.Select(ctx, tx, `id < (`+newestPolicyID+`) AND loaded_at < $1 AND text <> ''`, before)
	if err != nil {
		return err
	}
	for i, row := range rows {
		rows[i] = policyRow{id: row.id, text: []byte{}, hash: row.hash, loadedAt: row.loadedAt}
	}
	return s.policies.Save(ctx, tx, rows...)
}
