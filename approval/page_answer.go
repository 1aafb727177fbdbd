package approval

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
	"assent/approval/passkey"
	"assent/approval/rules"
	"assent/audit/event"
)

// A WebAnswer is a press of a button on a page.
type WebAnswer struct {
	By identity.Session
	// Token is the card's.
	Token          string
	Approve, Grant bool
	Note, LowerTo  string
	// Assertion is the browser's response to [People.ApprovalOptions], if it has one.
	Assertion string
}

// AnswerOnWeb is [People.Answer] for a page. An assertion that proves nothing counts as none.
// It gives [identity.ErrNoSession] if the session has ended meanwhile.
func (s *People) AnswerOnWeb(ctx context.Context, a WebAnswer) (Answered, error) {
	shown, ok := s.readPageToken(a.Token, a.By.Person)
	if !ok {
		return Answered{}, ErrNoCard
	}
	l, e := byID(shown.transaction), rules.PageAnswer{Step: shown.step, Linked: shown.linked, Entitled: shown.entitled}
	l.account = rules.WebAccount(a.By.Person)
	u, err := s.update(ctx, l, func(tx querier, t *snapshot) (rules.Event, error) {
		e.Answer = rules.Answer{From: t.account, Chat: a.By.Person, Approve: a.Approve, Grant: a.Grant, LowerTo: a.LowerTo, Note: a.Note}
		ring, err := s.cfg.Identities.LockKeyring(ctx, tx, a.By)
		e.HasPasskey, e.Signature = ring.Has, s.signature(a.Assertion, shown.approval(t, a), ring)
		return e, err
	})
	return answered(u, e.From, err)
}

func (t pageToken) approval(of *snapshot, a WebAnswer) passkey.Approval {
	lowered, _ := of.LowerTo(a.LowerTo)
	return passkey.Approval{Created: of.Created(), Step: t.step + 1, Person: a.By.Person, Grant: a.Grant, LoweredTo: lowered}
}

// signature returns nil unless one of the person's passkeys signed exactly this approval.
func (s *People) signature(response string, approval passkey.Approval, ring identity.Keyring) *event.Passkey {
	assertion, parseErr := passkey.ParseAssertion(response)
	challenge, err := approval.Challenge()
	if parseErr != nil || err != nil {
		return nil
	}
	signed, err := s.cfg.Identities.Site().Verify(assertion, challenge, ring.Keys)
	if err != nil {
		return nil
	}
	signed.Grant, signed.LoweredTo = approval.Grant, approval.LoweredTo
	return signed
}

// ApprovalOptions asks a person's passkey to sign an approval. They are empty if the person has none.
func (s *People) ApprovalOptions(ctx context.Context, a WebAnswer) (o passkey.Options, err error) {
	t, shown, err := s.viewShown(ctx, a.Token, a.By.Person)
	if err != nil {
		return o, err
	}
	return s.optionsFor(ctx, shown.approval(t, a))
}

func (s *People) optionsFor(ctx context.Context, approval passkey.Approval) (o passkey.Options, err error) {
	ring, err := s.cfg.Identities.Keyring(ctx, approval.Person)
	if err != nil || !ring.Has {
		return o, err
	}
	challenge, err := approval.Challenge()
	return passkey.Options{Get: s.cfg.Identities.Site().Get(challenge, ring.Keys)}, err
}

// AddPasskey is [identity.Store.AddPasskey], and has the passkey announced in the person's chats.
func (s *People) AddPasskey(ctx context.Context, session identity.Session, name, response, proof string) error {
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		added, err := s.cfg.Identities.AddPasskey(ctx, tx, session, name, response, proof)
		if err != nil {
			return err
		}
		return s.announce(ctx, tx, added)
	})
	if err != nil {
		return fmt.Errorf("add a passkey: %w", err)
	}
	return nil
}

// RemovePasskey is [identity.Store.RemovePasskey], and keeps a restore from bringing the passkey back.
func (s *People) RemovePasskey(ctx context.Context, session identity.Session, id, proof string) error {
	defer s.cfg.Revoked(ctx)
	return s.cfg.Identities.RemovePasskey(ctx, session, id, proof)
}
