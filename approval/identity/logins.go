package identity

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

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
	// Replaces is the client of an earlier login that the machine has, or empty.
	Replaces string
	// State is "open", "refused", "confirmed" or "collected". Only then does the machine have its credential.
	State string
}

// The states of a login. An open one is refused, or confirmed and then collected.
const (
	loginOpen      = "open"
	loginRefused   = "refused"
	loginConfirmed = "confirmed"
	loginCollected = "collected"
)

func (r challengeRow) login() Login {
	return Login{Machine: string(r.machine), Code: string(r.code), Replaces: string(r.replaces), State: string(r.state)}
}

// LoginTokens are a login's two secrets: a person answers with one, and the machine collects with the other.
type LoginTokens struct{ Link, Device, Code string }

// StartLogin opens a login for anyone who asks. If replaces is the client of an earlier login, that
// ends when the new one is collected. Nothing is audited until a person answers, and each start
// deletes the expired logins.
func (s *Store) StartLogin(ctx context.Context, machine, replaces string) (LoginTokens, error) {
	t := LoginTokens{Link: LoginPrefix + rand.Text(), Device: rand.Text() + rand.Text(), Code: newCode()}
	row := newChallenge(login, t.Link, "", LoginTTL)
	row.deviceHash, row.state = hashToken(t.Device), loginOpen
	row.code, row.machine, row.replaces = zeronull.Text(t.Code), zeronull.Text(machine), zeronull.Text(replaces)
	_, err := s.db.Exec(ctx, `DELETE FROM challenges WHERE token_hash IN
		(SELECT token_hash FROM challenges WHERE kind = 'login' AND expires_at < now() FOR UPDATE SKIP LOCKED)`)
	if err == nil {
		err = s.challenges.Save(ctx, s.db, row)
	}
	if err != nil {
		return LoginTokens{}, fmt.Errorf("start login: %w", err)
	}
	return t, nil
}

func newCode() string {
	text := rand.Text()
	return text[:4] + "-" + text[4:8]
}

// Login returns the login behind a link, if a may answer it or has, and changes nothing.
// It refuses with [ErrNoChallenge] or [ErrMayNotLogIn].
func (s *Store) Login(ctx context.Context, token string, a Account) (Login, error) {
	row, a, err := s.loginFor(ctx, s.db, token, a)
	if err == nil && row.state != loginOpen && string(row.person) != a.Person {
		err = ErrNoChallenge
	}
	if err != nil {
		return Login{}, fmt.Errorf("read login: %w", err)
	}
	return row.login(), nil
}

// loginFor also returns a with its person.
func (s *Store) loginFor(ctx context.Context, db Querier, token string, a Account) (challengeRow, Account, error) {
	row, err := s.challenge(ctx, db, login, token)
	if err != nil {
		return row, a, err
	}
	if a, err = s.Identify(ctx, db, a); err != nil {
		return row, a, err
	}
	if err = db.QueryRow(ctx, `SELECT FROM people WHERE id = $1 AND may_log_in`, a.Person).Scan(); errors.Is(err, pgx.ErrNoRows) {
		err = ErrMayNotLogIn
	}
	return row, a, err
}

// AnswerLogin confirms or refuses a login, once. The same answer from the same account may be
// repeated. It refuses with [ErrNoChallenge] or [ErrMayNotLogIn].
func (s *Store) AnswerLogin(ctx context.Context, token string, a Account, confirm bool) (Login, error) {
	return changeFor(ctx, s, "answer login", func(tx pgx.Tx) (Login, error) {
		row, a, err := s.loginFor(ctx, tx, token, a)
		if err != nil {
			return Login{}, err
		}
		switch earlier, err := row.answeredBy(); {
		case err != nil:
			return Login{}, err
		case earlier == nil:
			return row.login(), s.recordAnswer(ctx, tx, row, a, confirm)
		case earlier.String() != a.String() || confirm == (row.state == loginRefused):
			return Login{}, ErrNoChallenge
		}
		return row.login(), nil
	})
}

// recordAnswer gives the machine at least a minute to collect the answer.
func (s *Store) recordAnswer(ctx context.Context, tx pgx.Tx, row challengeRow, a Account, confirm bool) error {
	row.state, row.person = loginRefused, zeronull.Text(a.Person)
	if confirm {
		row.state = loginConfirmed
	}
	if time.Until(row.expiresAt) < time.Minute {
		row.expiresAt = after(time.Minute)
	}
	if err := s.markAnswered(ctx, tx, row, a); err != nil {
		return err
	}
	entry := accountEntry(a, "login_"+string(row.state), a.Actor(), "")
	entry.Note = string(row.machine)
	return s.log.Append(ctx, tx, entry)
}

// CollectLogin gives the machine of a confirmed login its credential, once.
// It refuses with [ErrLoginPending], [ErrLoginRefused] or [ErrNoChallenge].
func (s *Store) CollectLogin(ctx context.Context, device string) (client.Login, error) {
	// Strangers can poll, so only a confirmed login waits for the lock.
	if _, err := s.confirmedLogin(ctx, s.db, device); err != nil {
		return client.Login{}, fmt.Errorf("collect login: %w", err)
	}
	return changeFor(ctx, s, "collect login", func(tx pgx.Tx) (client.Login, error) { return s.collect(ctx, tx, device) })
}

func (s *Store) confirmedLogin(ctx context.Context, db Querier, device string) (challengeRow, error) {
	hash := hashToken(device)
	live := func(r challengeRow) bool { return bytes.Equal(r.deviceHash, hash) && time.Now().Before(r.expiresAt) }
	switch row, err := s.challenges.Find(ctx, db, live, `device_hash = $1`, hash); {
	case err != nil || row.state == loginConfirmed:
		return row, ifNoRow(err, ErrNoChallenge)
	case row.state == loginOpen:
		return row, ErrLoginPending
	case row.state == loginRefused:
		return row, ErrLoginRefused
	}
	return challengeRow{}, ErrNoChallenge
}

func (s *Store) collect(ctx context.Context, tx pgx.Tx, device string) (client.Login, error) {
	row, err := s.confirmedLogin(ctx, tx, device)
	if err != nil {
		return client.Login{}, err
	}
	row.state = loginCollected
	if err := s.challenges.Save(ctx, tx, row); err != nil {
		return client.Login{}, err
	}
	l, person := row.login(), string(row.person)
	got := client.Login{ClientID: client.LoginPrefix + person + "/" + strings.ToLower(rand.Text()[:8]), Secret: newSecret(), Person: person}
	replaced, err := s.revoke(ctx, tx, "replaced", `source = 'login' AND client = $1`, l.Replaces)
	if err != nil {
		return client.Login{}, err
	}
	if len(replaced) > 0 {
		got.Replaced = l.Replaces
	}
	return got, s.issue(ctx, tx, Client{ID: got.ClientID, Owner: person, Secret: got.Secret, machine: l.Machine}, fromLogin)
}

// syncLogins ends the logins, collected or not, of people who may no longer log in.
func (s *Store) syncLogins(ctx context.Context, tx pgx.Tx, r Roster) error {
	people := append([]string{}, r.MayLogIn...) // never nil, which would be NULL and match nobody
	_, err := tx.Exec(ctx, `WITH voided AS (DELETE FROM challenges WHERE kind = 'login' AND state <> 'open' AND person `+notAmong+`)
		UPDATE people SET may_log_in = NOT (id `+notAmong+`)`, people)
	if err != nil {
		return err
	}
	_, err = s.revoke(ctx, tx, "policy", `source = 'login' AND owner `+notAmong, people)
	return err
}
