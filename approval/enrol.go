package approval

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
	"assent/approval/policy"
	"assent/approval/rules"
)

// Invitee returns whom an open enrolment would register an account as, or [identity.ErrNoChallenge].
// The tokens of enrolments begin with [identity.EnrolPrefix], and are 28 characters long.
func (s *People) Invitee(ctx context.Context, token string) (policy.Person, error) {
	challenge, err := s.cfg.Identities.Challenge(ctx, token)
	if err != nil {
		return policy.Person{}, err
	}
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return policy.Person{}, err
	}
	person, ok := p.Person(challenge.Person)
	if !ok || challenge.MetBy != nil {
		return policy.Person{}, identity.ErrNoChallenge
	}
	return person, nil
}

// Enrol registers the account that confirms an enrolment, has it announced to the person's other
// accounts, and sends it the cards that wait. It returns the account with its person.
// Repeating the call is safe. It refuses with [identity.ErrNoChallenge] or [identity.ErrAccountTaken].
func (s *People) Enrol(ctx context.Context, token string, a rules.Account) (rules.Account, error) {
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		enrolled, fresh, err := s.cfg.Identities.Enrol(ctx, tx, token, a)
		if err != nil || !fresh {
			return err
		}
		return s.announce(ctx, tx, enrolled)
	})
	if err != nil {
		return rules.Account{}, fmt.Errorf("enrol: %w", err)
	}
	return s.Reached(ctx, a)
}

func (s *People) announce(ctx context.Context, tx pgx.Tx, enrolled rules.Account) error {
	accounts, err := s.cfg.Identities.Accounts(ctx, tx, enrolled.Person)
	if err != nil {
		return err
	}
	for _, other := range accounts {
		if other.InChat() && !other.Is(enrolled) {
			if _, err := s.cfg.Jobs.InsertTx(ctx, tx, AnnounceAccount{To: other, New: enrolled}, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
