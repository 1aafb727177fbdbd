package identity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/passkey"
	"assent/approval/rules"
	"assent/audit/event"
)

// FirstPasskeyWithin is how long after signing in a person can make their first passkey. No other passkey
// vouches for that one, so a cookie that is stolen later must not be enough.
const FirstPasskeyWithin = 15 * time.Minute

// ErrSessionTooOld means that [FirstPasskeyWithin] is over.
var ErrSessionTooOld = errors.New("the session is too old to make a first passkey")

// A Keyring is one person's passkeys.
type Keyring struct {
	// Has is set if they have any, even one that does not work now. Keys lists those that do.
	Has  bool
	Keys []passkey.Key
}

// Site returns where passkeys work.
func (s *Store) Site() passkey.Site { return s.site }

// Keyring returns a person's passkeys, for a page to show. What depends on them needs [Store.LockKeyring].
func (s *Store) Keyring(ctx context.Context, person string) (Keyring, error) {
	return keyringOf(s.Devices(ctx, person, rules.Passkey))
}

// LockKeyring returns the passkeys of a session's person, none of which ends until tx does, or [ErrNoSession].
// It reads the session last: unenrolling ends both, and a request that began before it must not find that it needs no passkey.
func (s *Store) LockKeyring(ctx context.Context, tx Querier, session Session) (Keyring, error) {
	ring, err := keyringOf(s.devicesOf(ctx, tx, session.Person, rules.Passkey, `FOR SHARE`))
	if err != nil {
		return Keyring{}, err
	}
	_, err = s.liveSession(ctx, tx, session.Token)
	return ring, err
}

func keyringOf(devices []Device, err error) (Keyring, error) {
	ring := Keyring{Has: len(devices) > 0}
	for _, d := range devices {
		var k passkey.Key
		if d.Usable && json.Unmarshal(d.details, &k) == nil {
			ring.Keys = append(ring.Keys, k)
		}
	}
	return ring, err
}

// CreationOptions begins [Store.AddPasskey].
func (s *Store) CreationOptions(ctx context.Context, session Session, displayName string) (o passkey.Options, err error) {
	ring, err := s.Keyring(ctx, session.Person)
	switch {
	case err != nil:
		return o, err
	case ring.Has:
		o.Get = s.site.Get(s.newCeremony(session.purpose(addPasskey)), ring.Keys)
	case !session.Fresh():
		return o, ErrSessionTooOld
	}
	// Hosts that share a domain, as all on localhost do, must not replace each other's passkeys.
	user := passkey.User{Handle: s.keys.Token("passkey user " + session.Person), ID: session.Person, Name: displayName}
	o.Create = s.site.Create(s.newCeremony(session.purpose(createPasskey)), user, ring.Keys)
	return o, nil
}

// AddPasskey registers the passkey in a browser's response. If the person has one already, proof must be its
// assertion. It refuses with [passkey.ErrRefused], [ErrSessionTooOld] or [ErrTooManyDevices].
func (s *Store) AddPasskey(ctx context.Context, tx pgx.Tx, session Session, name, response, proof string) (Account, error) {
	if err := lock(ctx, tx); err != nil {
		return Account{}, err
	}
	// An answer on the web shares this lock, so one that needed no passkey comes before this entry in the log.
	if _, err := tx.Exec(ctx, `SELECT FROM people WHERE id = $1 FOR NO KEY UPDATE`, session.Person); err != nil {
		return Account{}, err
	}
	vouched, err := s.prove(ctx, tx, session, addPasskey, proof)
	if err != nil {
		return Account{}, err
	} else if !vouched && !session.Fresh() {
		return Account{}, ErrSessionTooOld
	}
	key, challenge, err := s.site.Register(response)
	if err == nil {
		err = s.finishCeremony(ctx, tx, session.purpose(createPasskey), challenge)
	}
	if err != nil {
		return Account{}, err
	}
	a := Account{Channel: rules.Passkey, ID: key.ID(), Name: name, Person: session.Person}
	if taken, err := s.account(ctx, tx, a); err != nil || taken.ID != "" {
		return Account{}, cmp.Or(err, fmt.Errorf("%w: it is registered already", passkey.ErrRefused))
	}
	entry := accountEntry(a, "enrolled", a.Actor(), "session")
	entry.Passkey = &event.Passkey{ID: a.ID, PublicKey: key.Public}
	if vouched {
		entry.Reason = "passkey"
	}
	return a, addDevice(ctx, s, tx, entry, key)
}

// A Purpose is what a signed-in person has to show their passkey for, besides approving.
type Purpose string

const (
	addPasskey    Purpose = "add a passkey"
	createPasskey Purpose = "create a passkey"
)

// ToRemove is the purpose of [Store.RemovePasskey].
func ToRemove(id string) Purpose { return Purpose("remove " + id) }

// ToConfirmLogin is the purpose of confirming the login behind a link.
func ToConfirmLogin(token string) Purpose { return Purpose("confirm " + token) }

func (s Session) purpose(p Purpose) string { return s.CSRF + " " + string(p) }

// ProofOptions begins [Store.Prove]. They are empty for a person who has no passkey.
func (s *Store) ProofOptions(ctx context.Context, session Session, p Purpose) (o passkey.Options, err error) {
	ring, err := s.Keyring(ctx, session.Person)
	if ring.Has {
		o.Get = s.site.Get(s.newCeremony(session.purpose(p)), ring.Keys)
	}
	return o, err
}

// Prove refuses with [passkey.ErrRefused] if a session's person has a passkey, and proof is not its assertion
// for this purpose. Each works once.
func (s *Store) Prove(ctx context.Context, session Session, p Purpose, proof string) error {
	return s.change(ctx, "check a passkey", func(tx pgx.Tx) error {
		_, err := s.prove(ctx, tx, session, p, proof)
		return err
	})
}

func (s *Store) prove(ctx context.Context, tx pgx.Tx, session Session, p Purpose, proof string) (hasPasskey bool, err error) {
	ring, err := s.LockKeyring(ctx, tx, session)
	if err != nil || !ring.Has {
		return false, err
	}
	a, err := passkey.ParseAssertion(proof)
	if err != nil {
		return true, err
	}
	return true, s.accept(ctx, tx, a, ring, session.purpose(p))
}

func (s *Store) accept(ctx context.Context, tx pgx.Tx, a passkey.Assertion, ring Keyring, purpose string) error {
	if _, err := s.site.Verify(a, a.Challenge(), ring.Keys); err != nil {
		return err
	}
	return s.finishCeremony(ctx, tx, purpose, a.Challenge())
}

// RemovePasskey ends one of the passkeys of a session's person. Any of them can give the proof.
func (s *Store) RemovePasskey(ctx context.Context, session Session, id, proof string) error {
	return s.change(ctx, "remove a passkey", func(tx pgx.Tx) error {
		if _, err := s.prove(ctx, tx, session, ToRemove(id), proof); err != nil {
			return err
		}
		return s.endDevice(ctx, tx, Account{Channel: rules.Passkey, ID: id, Person: session.Person}, Removed)
	})
}

// SignInOptions begins [Store.SignInByPasskey]. It stores nothing.
func (s *Store) SignInOptions() passkey.Options {
	return passkey.Options{Get: s.site.Get(s.newCeremony(signIn), nil)}
}

// SignInByPasskey starts a session for the owner of the passkey that made an assertion, or refuses with [passkey.ErrRefused].
func (s *Store) SignInByPasskey(ctx context.Context, response string) (Session, error) {
	a, err := passkey.ParseAssertion(response)
	if err != nil {
		return Session{}, err
	}
	// Strangers can try, so only a known passkey waits for the lock.
	d, err := s.device(ctx, s.db, Account{Channel: rules.Passkey, ID: a.KeyID()})
	if errors.Is(err, ErrNoDevice) {
		return Session{}, fmt.Errorf("%w: %w", passkey.ErrRefused, err)
	} else if err != nil {
		return Session{}, err
	}
	return changeFor(ctx, s, "sign in", func(tx pgx.Tx) (Session, error) {
		ring, err := keyringOf(s.devicesOf(ctx, tx, d.Person, rules.Passkey, ""))
		if err == nil {
			err = s.accept(ctx, tx, a, ring, signIn)
		}
		if err != nil {
			return Session{}, err
		}
		return s.startSession(ctx, tx, newSessionToken(), d.Account, "passkey")
	})
}
