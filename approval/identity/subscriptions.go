package identity

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"assent/approval/rules"
)

// A Subscription is where a browser gets its push messages, as PushSubscription.toJSON gives it.
type Subscription struct {
	Endpoint string `json:"endpoint"`
	Keys     struct {
		P256dh string `json:"p256dh"`
		Auth   string `json:"auth"`
	} `json:"keys"`
}

// Subscribe registers a browser for the notifications of a session's person. It may be repeated.
// The caller must have checked the endpoint.
func (s *Store) Subscribe(ctx context.Context, session Session, name string, sub Subscription) error {
	a := Account{Channel: rules.Push, ID: hex.EncodeToString(hashToken(session.Person + " " + sub.Endpoint)[:10]), Name: name, Person: session.Person}
	return s.change(ctx, "subscribe", func(tx pgx.Tx) error {
		if _, err := s.liveSession(ctx, tx, session.Token); err != nil { // so that none outlives an unenrolment that it races with
			return err
		}
		if _, err := s.device(ctx, tx, a); !errors.Is(err, ErrNoDevice) {
			return err
		}
		return addDevice(ctx, s, tx, accountEntry(a, "enrolled", a.Actor(), "session"), sub)
	})
}

// Subscription returns the one behind an account, or [ErrNoDevice].
func (s *Store) Subscription(ctx context.Context, id string) (sub Subscription, err error) {
	d, err := s.device(ctx, s.db, Account{Channel: rules.Push, ID: id})
	if err != nil {
		return sub, err
	}
	err = json.Unmarshal(d.details, &sub)
	return sub, err
}

// Unsubscribe ends a subscription, if it is that person's. It may be repeated.
func (s *Store) Unsubscribe(ctx context.Context, person, id string, why DeviceEnding) error {
	return s.change(ctx, "unsubscribe", func(tx pgx.Tx) error {
		return s.endDevice(ctx, tx, Account{Channel: rules.Push, ID: id, Person: person}, why)
	})
}
