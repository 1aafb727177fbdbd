package approval

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
	"assent/approval/policy"
)

// Invitee returns whom an open enrolment would register an account as, or [identity.ErrNoChallenge].
// The tokens of enrolments begin with [identity.EnrolPrefix], and are 28 characters long.
func (s *Service) Invitee(ctx context.Context, token string) (policy.Person, error) {
	challenge, err := s.identities.Challenge(ctx, token)
	if err != nil {
		return policy.Person{}, err
	}
	p, err := s.Policy(ctx)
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
func (s *Service) Enrol(ctx context.Context, token string, a identity.Account) (identity.Account, error) {
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		enrolled, fresh, err := s.identities.Enrol(ctx, tx, token, a)
		if err != nil || !fresh {
			return err
		}
		return s.announce(ctx, tx, enrolled)
	})
	if err != nil {
		return identity.Account{}, fmt.Errorf("enrol: %w", err)
	}
	return s.Reached(ctx, a)
}

func (s *Service) announce(ctx context.Context, tx pgx.Tx, enrolled identity.Account) error {
	accounts, err := s.identities.Accounts(ctx, tx, enrolled.Person)
	if err != nil {
		return err
	}
	var jobs []AnnounceAccount
	for _, other := range accounts {
		if other.InChat() && other.String() != enrolled.String() {
			jobs = append(jobs, AnnounceAccount{To: other, New: enrolled})
		}
	}
	var batch pgx.Batch
	queueJobs(&batch, jobsOf(0, jobs))
	return tx.SendBatch(ctx, &batch).Close()
}
