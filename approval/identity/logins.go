package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
)

// LoginPrefix begins the token of every login link.
const LoginPrefix = "l_"

// LoginTTL is how long a login waits to be answered.
const LoginTTL = 10 * time.Minute

var (
	// ErrMayNotLogIn means that an account is nobody's, or that its person is not in login.people.
	ErrMayNotLogIn = errors.New("the account may not log a machine in")
	// ErrLoginPending means that nobody has answered a login yet.
	ErrLoginPending = errors.New("the login is not confirmed yet")
	// ErrLoginRefused means that a person refused a login.
	ErrLoginRefused = errors.New("the login was refused")
)

// A Login is a machine's request for a credential.
type Login struct {
	// Machine is what the caller calls itself. It proves nothing.
	Machine string
	// Code is shown both on the machine and on the card, for a person to compare.
	Code string
	// Replaces is the client of an earlier login that the machine holds, or empty.
	Replaces string

	state string // "open"; then "refused", or "confirmed" and "collected"
	metBy *Account
}

// LoginTokens are a login's two secrets: a person answers with one, and the machine collects with the other.
type LoginTokens struct{ Link, Device, Code string }

// StartLogin opens a login for anyone who asks. If replaces is the client of an earlier login, that
// ends when the new one is collected. Nothing is audited until a person answers, and each start
// clears away the logins that have run out.
func (s *Store) StartLogin(ctx context.Context, machine, replaces string) (LoginTokens, error) {
	t := LoginTokens{Link: LoginPrefix + rand.Text(), Device: rand.Text() + rand.Text(), Code: newCode()}
	_, err := s.db.Exec(ctx, `WITH cleared AS (DELETE FROM challenges WHERE token_hash IN
			(SELECT token_hash FROM challenges WHERE kind = 'login' AND expires_at < now() FOR UPDATE SKIP LOCKED))
		INSERT INTO challenges (token_hash, kind, expires_at, device_hash, code, machine, replaces, state)
		VALUES ($1, 'login', now() + $2, $3, $4, $5, $6, 'open')`,
		hashToken(t.Link), LoginTTL, hashToken(t.Device), t.Code, machine, replaces)
	if err != nil {
		return LoginTokens{}, fmt.Errorf("start login: %w", err)
	}
	return t, nil
}

func newCode() string {
	text := rand.Text()
	return text[:4] + "-" + text[4:8]
}

func selectLogin(hashColumn string) string {
	return `SELECT machine, code, replaces, state, met_by FROM challenges
		WHERE kind = 'login' AND expires_at > clock_timestamp() AND ` + hashColumn + ` = $1`
}

func scanLogin(row pgx.Row) (l Login, err error) {
	if err = row.Scan(&l.Machine, &l.Code, &l.Replaces, &l.state, &l.metBy); errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoChallenge
	}
	return l, err
}

// Login returns the open login behind a link, if a may answer it, and changes nothing.
// It refuses with [ErrNoChallenge] or [ErrMayNotLogIn].
func (s *Store) Login(ctx context.Context, token string, a Account) (l Login, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if l, _, err = s.loginFor(ctx, tx, token, a); err == nil && l.state != "open" {
			return ErrNoChallenge
		}
		return err
	})
	if err != nil {
		return Login{}, fmt.Errorf("read login: %w", err)
	}
	return l, nil
}

// loginFor also returns a with its person.
func (s *Store) loginFor(ctx context.Context, tx pgx.Tx, token string, a Account) (Login, Account, error) {
	l, err := scanLogin(tx.QueryRow(ctx, selectLogin("token_hash"), hashToken(token)))
	if err != nil {
		return l, a, err
	}
	if a, err = s.Identify(ctx, tx, a); err != nil {
		return l, a, err
	}
	if err = tx.QueryRow(ctx, `SELECT FROM people WHERE id = $1 AND may_log_in`, a.Person).Scan(); errors.Is(err, pgx.ErrNoRows) {
		err = ErrMayNotLogIn
	}
	return l, a, err
}

// AnswerLogin confirms or refuses a login, once. The same answer from the same account may be
// repeated. It refuses with [ErrNoChallenge] or [ErrMayNotLogIn].
func (s *Store) AnswerLogin(ctx context.Context, token string, a Account, confirm bool) (l Login, err error) {
	err = s.change(ctx, func(tx pgx.Tx) error {
		switch l, a, err = s.loginFor(ctx, tx, token, a); {
		case err != nil:
			return err
		case l.state == "open":
			return s.recordAnswer(ctx, tx, token, l, a, confirm)
		case l.metBy.String() != a.String() || confirm == (l.state == "refused"):
			return ErrNoChallenge
		}
		return nil
	})
	if err != nil {
		return Login{}, fmt.Errorf("answer login: %w", err)
	}
	return l, nil
}

// recordAnswer leaves the machine at least a minute to hear of it.
func (s *Store) recordAnswer(ctx context.Context, tx pgx.Tx, token string, l Login, a Account, confirm bool) error {
	state := "refused"
	if confirm {
		state = "confirmed"
	}
	tag, err := tx.Exec(ctx, `UPDATE challenges SET state = $2, person = $3, met_by = $4, expires_at = greatest(expires_at, now() + '1 minute')
		WHERE token_hash = $1`, hashToken(token), state, a.Person, a)
	if err != nil {
		return err
	}
	if tag.RowsAffected() == 0 {
		return ErrNoChallenge // it ran out, and was cleared away, this instant
	}
	entry := a.entry("login_"+state, a.Actor(), "")
	entry.Note = l.Machine
	return s.log.Append(ctx, tx, entry)
}

// CollectLogin gives the machine of a confirmed login its credential, once.
// It refuses with [ErrLoginPending], [ErrLoginRefused] or [ErrNoChallenge].
func (s *Store) CollectLogin(ctx context.Context, device string) (got client.Login, err error) {
	// Strangers can poll, so only a confirmed login waits for its turn among the changes.
	if _, err = collectable(s.db.QueryRow(ctx, selectLogin("device_hash"), hashToken(device))); err == nil {
		err = s.change(ctx, func(tx pgx.Tx) error {
			got, err = s.collect(ctx, tx, device)
			return err
		})
	}
	if err != nil {
		return client.Login{}, fmt.Errorf("collect login: %w", err)
	}
	return got, nil
}

func collectable(row pgx.Row) (Login, error) {
	switch l, err := scanLogin(row); {
	case err != nil || l.state == "confirmed":
		return l, err
	case l.state == "open":
		return l, ErrLoginPending
	case l.state == "refused":
		return l, ErrLoginRefused
	}
	return Login{}, ErrNoChallenge
}

func (s *Store) collect(ctx context.Context, tx pgx.Tx, device string) (client.Login, error) {
	l, err := collectable(tx.QueryRow(ctx, selectLogin("device_hash"), hashToken(device)))
	if err != nil {
		return client.Login{}, err
	}
	if _, err := tx.Exec(ctx, `UPDATE challenges SET state = 'collected' WHERE device_hash = $1`, hashToken(device)); err != nil {
		return client.Login{}, err
	}
	person := l.metBy.Person
	got := client.Login{ClientID: client.LoginPrefix + person + "/" + strings.ToLower(rand.Text()[:8]), Secret: newSecret(), Person: person}
	ended, err := s.endCredentials(ctx, tx, "replaced", revokeWhere(`source = 'login' AND client = $1`), l.Replaces)
	if err != nil {
		return client.Login{}, err
	}
	if ended > 0 {
		got.Replaced = l.Replaces
	}
	return got, s.issue(ctx, tx, Client{ID: got.ClientID, Owner: person, Secret: got.Secret, machine: l.Machine}, "login")
}

// syncLogins ends what people have logged in, or are about to, once they may not.
func (s *Store) syncLogins(ctx context.Context, tx pgx.Tx, r Roster) error {
	people := append([]string{}, r.MayLogIn...) // never nil, which would be NULL and match nobody
	_, err := tx.Exec(ctx, `WITH voided AS (DELETE FROM challenges WHERE kind = 'login' AND state <> 'open' AND person <> ALL($1))
		UPDATE people SET may_log_in = (id = ANY($1))`, people)
	if err != nil {
		return err
	}
	_, err = s.endCredentials(ctx, tx, "policy", revokeWhere(`source = 'login' AND owner <> ALL($1)`), people)
	return err
}
