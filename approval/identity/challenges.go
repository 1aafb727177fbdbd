package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// EnrolPrefix begins the token of every enrolment link.
const EnrolPrefix = "e_"

var (
	// ErrNoChallenge means that a link is unknown, used up or past its time.
	ErrNoChallenge = errors.New("the link has expired or was already used")
	// ErrAccountTaken means that the account is registered to another person.
	ErrAccountTaken = errors.New("the account belongs to another person")
)

// A Challenge is a one-time link that grants an identity to whoever confirms it.
type Challenge struct {
	Person    string
	ExpiresAt time.Time
	// MetBy is the account that confirmed, or nil while the challenge is open.
	MetBy *Account
}

// Invite opens an enrolment for a person and returns its token.
func (s *Store) Invite(ctx context.Context, person string, ttl time.Duration) (string, error) {
	token := EnrolPrefix + rand.Text()
	err := s.change(ctx, func(tx pgx.Tx) error {
		if err := requirePerson(ctx, tx, person); err != nil {
			return err
		}
		entry := audit.Entry{Event: "invited", Actor: audit.System, Person: person}
		err := tx.QueryRow(ctx, `INSERT INTO challenges (token_hash, kind, person, expires_at)
			VALUES ($1, 'enrol', $2, now() + $3) RETURNING expires_at`, hashToken(token), person, ttl).Scan(&entry.ExpiresAt)
		if err != nil {
			return err
		}
		return s.log.Append(ctx, tx, entry)
	})
	if err != nil {
		return "", fmt.Errorf("invite: %w", err)
	}
	return token, nil
}

const selectChallenge = `SELECT person, expires_at, met_by FROM challenges
	WHERE token_hash = $1 AND kind = 'enrol' AND (met_by IS NOT NULL OR expires_at > clock_timestamp())`

// Challenge looks up an open or a met enrolment, and changes nothing. Any other gives [ErrNoChallenge].
func (s *Store) Challenge(ctx context.Context, token string) (Challenge, error) {
	return scanChallenge(s.db.QueryRow(ctx, selectChallenge, hashToken(token)))
}

func scanChallenge(row pgx.Row) (c Challenge, err error) {
	switch err := row.Scan(&c.Person, &c.ExpiresAt, &c.MetBy); {
	case errors.Is(err, pgx.ErrNoRows):
		return Challenge{}, ErrNoChallenge
	case err != nil:
		return Challenge{}, fmt.Errorf("read challenge: %w", err)
	}
	return c, nil
}

// Enrol uses up an enrolment, and returns a as its person's account. If a itself has already
// used it, and is still registered, nothing changes and fresh is false.
func (s *Store) Enrol(ctx context.Context, tx pgx.Tx, token string, a Account) (_ Account, fresh bool, _ error) {
	if err := takeTurn(ctx, tx); err != nil {
		return Account{}, false, err
	}
	c, err := scanChallenge(tx.QueryRow(ctx, selectChallenge, hashToken(token)))
	if err != nil {
		return Account{}, false, err
	}
	if c.MetBy != nil {
		if a, err = s.Identify(ctx, tx, a); err == nil && (a.String() != c.MetBy.String() || a.Person != c.Person) {
			err = ErrNoChallenge
		}
		return a, false, err
	}
	a.Person = c.Person
	if err := register(ctx, tx, a); err != nil {
		return Account{}, false, err
	}
	if _, err := tx.Exec(ctx, `UPDATE challenges SET met_by = $2 WHERE token_hash = $1`, hashToken(token), a); err != nil {
		return Account{}, false, err
	}
	return a, true, s.log.Append(ctx, tx, a.entry("enrolled", a.Actor(), "link"))
}

// register takes over no account that is another person's, or that the policy pins to another.
func register(ctx context.Context, tx pgx.Tx, a Account) error {
	tag, err := tx.Exec(ctx, `INSERT INTO accounts AS a (channel, id, person, name, language, pinned) VALUES ($1, $2, $3, $4, $5, false)
		ON CONFLICT (channel, id) DO UPDATE SET person = $3, name = $4, language = $5, active = true
		WHERE a.person = $3 OR NOT (a.active OR a.pinned)`, a.Channel, a.ID, a.Person, a.Name, a.Language)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrAccountTaken
	}
	return err
}

// voidLinks ends a person's unused links, and the logins that they confirmed but no machine has collected.
func (s *Store) voidLinks(ctx context.Context, tx pgx.Tx, person string) error {
	tag, err := tx.Exec(ctx, `DELETE FROM challenges WHERE person = $1 AND (met_by IS NULL OR state = 'confirmed') AND expires_at > now()`, person)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	return s.log.Append(ctx, tx, audit.Entry{Event: "links_voided", Actor: audit.System, Person: person})
}

func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
