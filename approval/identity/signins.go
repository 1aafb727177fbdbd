package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/audit"
)

// SignInTTL is how long a sign-in link works, unless whoever makes it has a reason to choose.
const SignInTTL = 10 * time.Minute

const signInPrefix = "s_"

// ErrNoPerson means that an account or an e-mail address is registered to nobody.
var ErrNoPerson = errors.New("the account is not registered")

// InviteSignIn returns the token of a link that signs one browser in as a person.
func (s *Store) InviteSignIn(ctx context.Context, person string, ttl time.Duration) (string, error) {
	return changeFor(ctx, s, "make a sign-in link", func(tx pgx.Tx) (string, error) {
		if err := requirePerson(ctx, tx, person); err != nil {
			return "", err
		}
		return s.openSignIn(ctx, tx, audit.Entry{Actor: audit.System, Person: person}, ttl)
	})
}

// RequestSignIn is [Store.InviteSignIn] for the holder of an account, or [ErrNoPerson].
// No link outlives an unenrolment that it races with.
func (s *Store) RequestSignIn(ctx context.Context, a Account) (string, error) {
	return changeFor(ctx, s, "make a sign-in link", func(tx pgx.Tx) (string, error) {
		a, err := s.Identify(ctx, tx, a)
		if err != nil {
			return "", err
		}
		if a.Person == "" {
			return "", ErrNoPerson
		}
		return s.openSignIn(ctx, tx, accountEntry(a, "", a.Actor(), ""), SignInTTL)
	})
}

// openSignIn also deletes the expired links.
func (s *Store) openSignIn(ctx context.Context, tx pgx.Tx, entry audit.Entry, ttl time.Duration) (string, error) {
	token := signInPrefix + rand.Text()
	row := newChallenge(signIn, token, entry.Person, ttl)
	if _, err := tx.Exec(ctx, `DELETE FROM challenges WHERE kind = 'signin' AND expires_at < now()`); err != nil {
		return "", err
	}
	if err := s.challenges.Save(ctx, tx, row); err != nil {
		return "", err
	}
	entry.Event, entry.ExpiresAt = "signin_invited", row.expiresAt
	return token, s.log.Append(ctx, tx, entry)
}

// SignInPerson returns whom a link signs in as, or [ErrNoChallenge]. It changes nothing.
func (s *Store) SignInPerson(ctx context.Context, token string) (string, error) {
	row, err := s.challenge(ctx, s.db, signIn, token)
	return string(row.person), err
}

// SignIn uses up a link and starts its person's session, or refuses with [ErrNoChallenge]. Attempt is empty, or a
// secret of the page that sent the link. That page's repeat gets the same session, so a double tap counts as one.
func (s *Store) SignIn(ctx context.Context, token, attempt string) (Session, error) {
	sessionToken := s.keys.sessionToken(token, cmp.Or(attempt, rand.Text()))
	session, err := s.useLink(ctx, token, sessionToken)
	if errors.Is(err, ErrNoChallenge) {
		if session, err = s.Session(ctx, sessionToken); errors.Is(err, ErrNoSession) {
			err = ErrNoChallenge
		}
	}
	return session, err
}

func (s *Store) useLink(ctx context.Context, token, sessionToken string) (Session, error) {
	// Strangers can try tokens, so only a valid one waits for the lock.
	if _, err := s.SignInPerson(ctx, token); err != nil {
		return Session{}, err
	}
	return changeFor(ctx, s, "sign in", func(tx pgx.Tx) (Session, error) {
		row, err := s.challenge(ctx, tx, signIn, token)
		if err != nil {
			return Session{}, err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM challenges WHERE token_hash = $1`, row.tokenHash); err != nil {
			return Session{}, err
		}
		return s.startSession(ctx, tx, sessionToken, rules.WebAccount(string(row.person)), "link")
	})
}

// SignInByEmail starts a session for the person who has this address, in any letter case, or
// refuses with [ErrNoPerson]. The caller must have proof that the browser's user owns the address.
func (s *Store) SignInByEmail(ctx context.Context, address string) (Session, error) {
	a := Account{Channel: rules.Email, ID: strings.ToLower(address)}
	// Lower-casing turns the Kelvin sign and the dotted I into ASCII, and so one address into another.
	// Postgres rejects NUL.
	if strings.ContainsAny(address, "\u212a\u0130\x00") {
		return Session{}, ErrNoPerson
	}
	return changeFor(ctx, s, "sign in", func(tx pgx.Tx) (Session, error) {
		a, err := s.Identify(ctx, tx, a)
		if err != nil {
			return Session{}, err
		}
		if a.Person == "" {
			return Session{}, ErrNoPerson
		}
		return s.startSession(ctx, tx, newSessionToken(), a, "oidc")
	})
}

// A publicURLRow is the one row of public_url. It is authenticated because sign-in links begin with it.
type publicURLRow struct {
	only bool
	url  string
}

var publicURLSchema = rowauth.Schema[publicURLRow]{
	Table: "public_url", Key: []string{"only_row"}, Signed: []string{"url"},
	Fields: func(r *publicURLRow) []any { return []any{&r.only, &r.url} },
	Name:   func(*publicURLRow) string { return "the host's address" },
}

// RecordPublicURL keeps where the host is reached, so that a command can make links to it.
func (s *Store) RecordPublicURL(ctx context.Context, url string) error {
	if err := s.publicURL.Save(ctx, s.db, publicURLRow{true, url}); err != nil {
		return fmt.Errorf("record the public URL: %w", err)
	}
	return nil
}

// PublicURL returns the address of the host that started last.
func (s *Store) PublicURL(ctx context.Context) (string, error) {
	switch rows, err := s.publicURL.Select(ctx, s.db, `true`); {
	case err != nil:
		return "", fmt.Errorf("read the public URL: %w", err)
	case len(rows) == 0:
		return "", errors.New("the host's address is unknown: run assent serve first")
	default:
		return rows[0].url, nil
	}
}
