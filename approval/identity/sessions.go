package identity

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/audit"
)

// SessionTTL is how long a browser stays signed in. Use does not extend it.
const SessionTTL = 12 * time.Hour

// ErrNoSession means that a session is unknown, ended or expired.
var ErrNoSession = errors.New("the browser is not signed in")

// A Session is a signed-in browser.
type Session struct {
	// Token is the browser's secret. Only its hash is stored.
	Token  string
	Person string
	// CSRF is what the session's forms carry. It does not give the token away.
	CSRF      string
	StartedAt time.Time
}

// Fresh reports whether [FirstPasskeyWithin] has yet to run out.
func (s Session) Fresh() bool { return time.Since(s.StartedAt) < FirstPasskeyWithin }

// A sessionRow is a row of sessions.
type sessionRow struct {
	tokenHash []byte
	person    string
	expiresAt time.Time
}

var sessionSchema = rowauth.Schema[sessionRow]{
	Table: "sessions", Key: []string{"token_hash"}, Signed: []string{"person", "expires_at"},
	Fields: func(r *sessionRow) []any { return []any{&r.tokenHash, &r.person, &r.expiresAt} },
	Name:   func(r *sessionRow) string { return r.person },
}

func newSessionToken() string { return rand.Text() + rand.Text() }

// startSession also deletes the expired sessions.
func (s *Store) startSession(ctx context.Context, tx pgx.Tx, token string, a Account, how string) (Session, error) {
	row, entry := sessionRow{hashToken(token), a.Person, after(SessionTTL)}, accountEntry(a, "signed_in", a.Actor(), how)
	entry.ExpiresAt = row.expiresAt
	if _, err := tx.Exec(ctx, `DELETE FROM sessions WHERE expires_at < now()`); err != nil {
		return Session{}, err
	}
	if err := s.sessions.Save(ctx, tx, row); err != nil {
		return Session{}, err
	}
	return s.session(token, row), s.log.Append(ctx, tx, entry)
}

func (s *Store) session(token string, row sessionRow) Session {
	return Session{Token: token, Person: row.person, CSRF: s.keys.Token("csrf " + token), StartedAt: row.expiresAt.Add(-SessionTTL)}
}

// Session returns the live session with this token, or [ErrNoSession]. It changes nothing.
func (s *Store) Session(ctx context.Context, token string) (Session, error) {
	return s.liveSession(ctx, s.db, token)
}

func (s *Store) liveSession(ctx context.Context, db Querier, token string) (Session, error) {
	hash := hashToken(token)
	live := func(r sessionRow) bool { return bytes.Equal(r.tokenHash, hash) && time.Now().Before(r.expiresAt) }
	row, err := s.sessions.Find(ctx, db, live, `token_hash = $1`, hash)
	if err != nil {
		return Session{}, fmt.Errorf("read session: %w", ifNoRow(err, ErrNoSession))
	}
	return s.session(token, row), nil
}

// SignOut ends a session. It may be repeated.
func (s *Store) SignOut(ctx context.Context, token string) error {
	return s.change(ctx, "sign out", func(tx pgx.Tx) error {
		_, err := s.endSessions(ctx, tx, "", `token_hash = $1`, hashToken(token))
		return err
	})
}

// endSessions audits each live session that it ends, and returns how many there were.
// With no reason, its own person ended it.
func (s *Store) endSessions(ctx context.Context, tx pgx.Tx, reason, condition string, args ...any) (int, error) {
	rows, _ := tx.Query(ctx, `DELETE FROM sessions WHERE expires_at > now() AND `+condition+` RETURNING person`, args...)
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (audit.Entry, error) {
		var person string
		err := row.Scan(&person)
		a, actor := rules.WebAccount(person), audit.System
		if reason == "" {
			actor = a.Actor()
		}
		return accountEntry(a, "signed_out", actor, reason), err
	})
	if err != nil {
		return 0, err
	}
	return len(entries), s.log.Append(ctx, tx, entries...)
}
