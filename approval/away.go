package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/policy"
	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/audit"
)

// ErrAwayTooLong means that an absence is longer than [policy.Policy.MaxAway].
var ErrAwayTooLong = errors.New("the policy does not allow an absence of this length")

// An absenceRow is a row of absences. It is authenticated because it lets stand-ins join early.
type absenceRow Absence

var absenceSchema = rowauth.Schema[absenceRow]{
	Table: "absences", Key: []string{"person"}, Signed: []string{"until"},
	Fields: func(r *absenceRow) []any { return []any{&r.Person, &r.Until} },
	Name:   func(r *absenceRow) string { return r.Person },
}

// absencesOf says until when those of some people are away who are. Under a policy with no `away`, nobody is.
func (s *store) absencesOf(ctx context.Context, db querier, p *policy.Policy, people ...string) (map[string]time.Time, error) {
	if p.MaxAway() == 0 {
		return nil, nil
	}
	rows, err := s.absences.Select(ctx, db, `person = ANY($1) AND until > clock_timestamp()`, people)
	if err != nil {
		return nil, fmt.Errorf("read who is away: %w", err)
	}
	until := map[string]time.Time{}
	for _, r := range rows {
		until[r.Person] = r.Until
	}
	return until, nil
}

// absenceLock is an advisory lock. Whoever changes an absence waits for the transactions that have read the old one,
// and so finds them afterwards.
const absenceLock = `hashtextextended('assent absences', 0)`

// lockAbsences is absencesOf, and the answer stays true until tx ends.
func (s *store) lockAbsences(ctx context.Context, tx querier, p *policy.Policy, people []string) (map[string]time.Time, error) {
	if p.MaxAway() == 0 {
		return nil, nil
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared(`+absenceLock+`)`); err != nil {
		return nil, err
	}
	return s.absencesOf(ctx, tx, p, people...)
}

// Absences says until when those of some people are away who are.
func (s *People) Absences(ctx context.Context, p *policy.Policy, people ...string) (map[string]time.Time, error) {
	return s.absencesOf(ctx, s.db, p, people...)
}

// SetAway marks an account's person as away for a time from now, or with zero as back. It then tells the transactions
// that wait for them, and may be repeated if that fails.
func (s *People) SetAway(ctx context.Context, by rules.Account, length time.Duration) (until time.Time, err error) {
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return until, err
	}
	if length < 0 || length > p.MaxAway() {
		return until, ErrAwayTooLong
	}
	entry := audit.Entry{Event: "back", Actor: by.Actor(), Person: by.Person, Channel: by.Channel, Account: by.ID}
	if length > 0 {
		until = time.Now().Add(length).Truncate(time.Second)
		entry.Event, entry.ExpiresAt = "away", until
	}
	if err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error { return s.saveAbsence(ctx, tx, entry) }); err != nil {
		return until, fmt.Errorf("record absence: %w", err)
	}
	err = s.eachPending(ctx, func(ctx context.Context, id string) error {
		_, err := s.update(ctx, byID(id), func(tx querier, t *snapshot) (rules.Event, error) {
			latest, err := s.absencesOf(ctx, tx, t.Policy, by.Person) // they may have changed their mind meanwhile
			return rules.Presence{Person: by.Person, AwayUntil: latest[by.Person]}, err
		})
		return err
	}, `$1 = ANY(waiting_for)`, by.Person)
	if err != nil {
		return until, fmt.Errorf("tell waiting requests of an absence: %w", err)
	}
	return until, nil
}

func (s *People) saveAbsence(ctx context.Context, tx pgx.Tx, e audit.Entry) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+absenceLock+`)`); err != nil {
		return err
	}
	if !e.ExpiresAt.IsZero() {
		if err := s.absences.Save(ctx, tx, absenceRow{e.Person, e.ExpiresAt}); err != nil {
			return err
		}
	} else if ended, err := tx.Exec(ctx, `DELETE FROM absences WHERE person = $1 AND until > now()`, e.Person); err != nil || ended.RowsAffected() == 0 {
		return err
	}
	return s.cfg.Audit.Append(ctx, tx, e)
}
