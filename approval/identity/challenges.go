package identity

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"assent/approval/rowauth"
	"assent/audit"
)

// EnrolPrefix begins the token of every enrolment link.
const EnrolPrefix = "e_"

var (
	// ErrNoChallenge means that a link is unknown, used or expired.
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

// The kinds of challenge.
const (
	enrolment    = "enrol"
	signIn       = "signin"
	login        = "login"
	usedCeremony = "ceremony"
)

// A challengeRow is a row of challenges.
type challengeRow struct {
	tokenHash []byte
	kind      string
	person    zeronull.Text
	expiresAt time.Time
	metBy     json.RawMessage // the account that answered

	// Only a login has these.
	deviceHash                     []byte
	code, machine, replaces, state zeronull.Text
}

var challengeSchema = rowauth.Schema[challengeRow]{
	Table: "challenges", Key: []string{"token_hash"},
	Signed: []string{"kind", "person", "expires_at", "met_by", "device_hash", "code", "machine", "replaces", "state"},
	Fields: func(r *challengeRow) []any {
		return []any{&r.tokenHash, &r.kind, &r.person, &r.expiresAt, &r.metBy, &r.deviceHash, &r.code, &r.machine, &r.replaces, &r.state}
	},
	Name: func(r *challengeRow) string { return r.kind + " " + string(r.person) },
}

func newChallenge(kind, token, person string, ttl time.Duration) challengeRow {
	return challengeRow{tokenHash: hashToken(token), kind: kind, person: zeronull.Text(person), expiresAt: after(ttl)}
}

// after returns the time d from now, at Postgres's precision. Links and sessions expire by the host's clock, which
// the database's owner cannot set back.
func after(d time.Duration) time.Time { return time.Now().Add(d).Truncate(time.Microsecond) }

// challenge returns the challenge behind a link, or [ErrNoChallenge]. A confirmed enrolment does not expire.
func (s *Store) challenge(ctx context.Context, db Querier, kind, token string) (challengeRow, error) {
	hash := hashToken(token)
	row, err := s.challenges.Find(ctx, db, func(r challengeRow) bool {
		return bytes.Equal(r.tokenHash, hash) && r.kind == kind && (time.Now().Before(r.expiresAt) || kind == enrolment && r.metBy != nil)
	}, `token_hash = $1`, hash)
	return row, ifNoRow(err, ErrNoChallenge)
}

// answeredBy returns the account that answered a challenge, or nil.
func (r challengeRow) answeredBy() (a *Account, err error) {
	if r.metBy != nil {
		err = json.Unmarshal(r.metBy, &a)
	}
	return a, err
}

func (s *Store) markAnswered(ctx context.Context, tx pgx.Tx, r challengeRow, by Account) (err error) {
	if r.metBy, err = json.Marshal(by); err != nil {
		return err
	}
	return s.challenges.Save(ctx, tx, r)
}

// Invite opens an enrolment for a person and returns its token.
func (s *Store) Invite(ctx context.Context, person string, ttl time.Duration) (string, error) {
	token := EnrolPrefix + rand.Text()
	return changeFor(ctx, s, "invite", func(tx pgx.Tx) (string, error) {
		if err := requirePerson(ctx, tx, person); err != nil {
			return "", err
		}
		row := newChallenge(enrolment, token, person, ttl)
		if err := s.challenges.Save(ctx, tx, row); err != nil {
			return "", err
		}
		return token, s.log.Append(ctx, tx, audit.Entry{Event: "invited", Actor: audit.System, Person: person, ExpiresAt: row.expiresAt})
	})
}

// Challenge looks up an open or confirmed enrolment, and changes nothing. Any other gives [ErrNoChallenge].
func (s *Store) Challenge(ctx context.Context, token string) (Challenge, error) {
	row, err := s.challenge(ctx, s.db, enrolment, token)
	if err != nil {
		return Challenge{}, fmt.Errorf("read challenge: %w", err)
	}
	by, err := row.answeredBy()
	return Challenge{Person: string(row.person), ExpiresAt: row.expiresAt, MetBy: by}, err
}

// Enrol uses up an enrolment, and returns a as its person's account. If a itself has already
// used it, and is still registered, nothing changes and fresh is false.
func (s *Store) Enrol(ctx context.Context, tx pgx.Tx, token string, a Account) (_ Account, fresh bool, _ error) {
	if err := lock(ctx, tx); err != nil {
		return Account{}, false, err
	}
	row, err := s.challenge(ctx, tx, enrolment, token)
	if err != nil {
		return Account{}, false, err
	}
	switch earlier, err := row.answeredBy(); {
	case err != nil:
		return Account{}, false, err
	case earlier != nil:
		if a, err = s.Identify(ctx, tx, a); err == nil && (a.String() != earlier.String() || a.Person != string(row.person)) {
			err = ErrNoChallenge
		}
		return a, false, err
	}
	a.Person = string(row.person)
	if err := s.register(ctx, tx, a); err != nil {
		return Account{}, false, err
	}
	if err := s.markAnswered(ctx, tx, row, a); err != nil {
		return Account{}, false, err
	}
	return a, true, s.log.Append(ctx, tx, accountEntry(a, "enrolled", a.Actor(), "link"))
}

// register refuses an account that is another person's, or that the policy pins to another.
func (s *Store) register(ctx context.Context, tx pgx.Tx, a Account) error {
	row, err := s.account(ctx, tx, a)
	switch {
	case err != nil:
		return err
	case row.Person != a.Person && (row.active || row.pinned):
		return ErrAccountTaken
	}
	return s.accounts.Save(ctx, tx, accountRow{Account: a, pinned: row.pinned, active: true})
}

// voidLinks ends a person's unused links, and the logins that they confirmed but no machine has
// collected. It returns how many there were.
func (s *Store) voidLinks(ctx context.Context, tx pgx.Tx, person string) (int, error) {
	tag, err := tx.Exec(ctx, `DELETE FROM challenges WHERE person = $1 AND `+unusedChallenge, person)
	if err != nil || tag.RowsAffected() == 0 {
		return 0, err
	}
	return int(tag.RowsAffected()), s.log.Append(ctx, tx, audit.Entry{Event: "links_voided", Actor: audit.System, Person: person})
}

const unusedChallenge = `(met_by IS NULL OR state = 'confirmed') AND expires_at > now()`

func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
