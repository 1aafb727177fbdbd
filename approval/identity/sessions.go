package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// SessionTTL is how long a browser stays signed in. Use does not extend it.
const SessionTTL = 12 * time.Hour

// ErrNoSession means that a session is unknown, ended or past its time.
var ErrNoSession = errors.New("the browser is not signed in")

// A Session is a signed-in browser.
type Session struct {
	// Token is the browser's secret. Only its hash is stored.
	Token  string
	Person string
	// CSRF is what the session's forms carry. It does not give the token away.
	CSRF string
}

// WebAccount is the account through which a signed-in person acts. Everyone in the policy has one
// without enrolling, so the caller must hold that person's [Session].
func WebAccount(person string) Account {
	return Account{Channel: webChannel, ID: person, Person: person}
}

// startSession also clears away the sessions that have run out.
func (s *Store) startSession(ctx context.Context, tx pgx.Tx, a Account, how string) (Session, error) {
	token, entry := rand.Text()+rand.Text(), a.entry("signed_in", a.Actor(), how)
	err := tx.QueryRow(ctx, `WITH cleared AS (DELETE FROM sessions WHERE expires_at < now())
		INSERT INTO sessions VALUES ($1, $2, now() + $3) RETURNING expires_at`, hashToken(token), a.Person, SessionTTL).Scan(&entry.ExpiresAt)
	if err != nil {
		return Session{}, err
	}
	return s.session(token, a.Person), s.log.Append(ctx, tx, entry)
}

func (s *Store) session(token, person string) Session {
	return Session{Token: token, Person: person, CSRF: s.keys.Token("csrf " + token)}
}

// Session returns the live session with this token, or [ErrNoSession]. It changes nothing.
func (s *Store) Session(ctx context.Context, token string) (Session, error) {
	row := s.db.QueryRow(ctx, `SELECT person FROM sessions WHERE token_hash = $1 AND expires_at > clock_timestamp()`, hashToken(token))
	person, err := scanPerson(row, ErrNoSession)
	if err != nil {
		return Session{}, fmt.Errorf("read session: %w", err)
	}
	return s.session(token, person), nil
}

// SignOut ends a session. It may be repeated.
func (s *Store) SignOut(ctx context.Context, token string) error {
	err := s.change(ctx, func(tx pgx.Tx) error {
		return s.endSessions(ctx, tx, "", `token_hash = $1`, hashToken(token))
	})
	if err != nil {
		return fmt.Errorf("sign out: %w", err)
	}
	return nil
}

// endSessions audits each live session that it ends. With no reason, its own person ended it.
func (s *Store) endSessions(ctx context.Context, tx pgx.Tx, reason, condition string, args ...any) error {
	rows, _ := tx.Query(ctx, `DELETE FROM sessions WHERE expires_at > now() AND `+condition+` RETURNING person`, args...)
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (audit.Entry, error) {
		var person string
		err := row.Scan(&person)
		a, actor := WebAccount(person), audit.System
		if reason == "" {
			actor = a.Actor()
		}
		return a.entry("signed_out", actor, reason), err
	})
	if err != nil {
		return err
	}
	return s.log.Append(ctx, tx, entries...)
}
