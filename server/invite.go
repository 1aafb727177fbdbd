package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"assent/approval"
	"assent/approval/identity"
	"assent/internal/postgres"
	"assent/internal/wait"
	"assent/messenger/channels"
	"assent/web"
)

// pollEvery is how often the database is asked about something that is being waited for.
const pollEvery = 250 * time.Millisecond

// An Invitation registers whoever confirms it as a person, once.
type Invitation struct {
	Person    string
	Links     []Link // one for each messenger; using any ends them all
	ExpiresAt time.Time

	token string
}

// A Link opens an invitation in one messenger.
type Link struct {
	Channel string // as people know it: "Telegram"
	URL     string
}

// Invite opens an enrolment, in the messengers that the host has connected to.
func (s *Store) Invite(ctx context.Context, person string, ttl time.Duration) (Invitation, error) {
	connected, err := s.Approvals.Channels.List(ctx)
	if err != nil {
		return Invitation{}, err
	}
	if len(connected) == 0 {
		return Invitation{}, errNoBot()
	}
	token, err := s.Identities.Invite(ctx, person, ttl)
	if err != nil {
		return Invitation{}, err
	}
	invitation := Invitation{Person: person, ExpiresAt: time.Now().Add(ttl), token: token}
	for _, ch := range connected {
		invitation.Links = append(invitation.Links, Link{ch.DisplayName, ch.LinkPrefix + token})
	}
	return invitation, nil
}

func errNoBot() error {
	var choices []string
	for _, channel := range channels.All {
		choices = append(choices, strings.Join(channel.Variables, " and "))
	}
	choices[0] += " set"
	return fmt.Errorf("the host has not reached a bot to enrol with: run assent serve with %s, then try again", strings.Join(choices, ", or "))
}

// Await calls ended once for each invitation, with the account that confirmed it, or with nil if it
// expired or was voided. It survives a restart of the database.
func (s *Store) Await(ctx context.Context, invitations []Invitation, ended func(Invitation, *identity.Account)) error {
	open := slices.Clone(invitations)
	return wait.Poll(ctx, pollEvery, func() (bool, error) {
		for i := len(open) - 1; i >= 0; i-- {
			challenge, err := s.Identities.Challenge(ctx, open[i].token)
			switch {
			case challenge.MetBy != nil || errors.Is(err, identity.ErrNoChallenge):
				ended(open[i], challenge.MetBy)
				open = slices.Delete(open, i, i+1)
			case err != nil && (!postgres.Unavailable(err) || time.Now().After(open[i].ExpiresAt)):
				return false, err
			}
		}
		return len(open) == 0, nil
	})
}

// Unenrolled returns the people of the policy in force who have no messenger account, in its order.
func (s *Store) Unenrolled(ctx context.Context) (people []string, err error) {
	p, err := s.Approvals.Policies.InForce(ctx)
	if err != nil {
		return nil, err
	}
	for _, person := range p.People() {
		people = append(people, person.ID)
	}
	accounts, err := s.Identities.Accounts(ctx, s.DB, people...)
	enrolled := map[string]bool{}
	for _, a := range accounts {
		enrolled[a.Person] = enrolled[a.Person] || a.InChat()
	}
	return slices.DeleteFunc(people, func(id string) bool { return enrolled[id] }), err
}

// AwaitPolicy returns once a host has put this text in force.
func (s *Store) AwaitPolicy(ctx context.Context, text []byte) error {
	hash := approval.PolicyHash(text)
	return wait.Poll(ctx, pollEvery, func() (bool, error) {
		status, err := s.Approvals.Policies.Status(ctx)
		return status.Hash == hash && status.Refusal == nil, err
	})
}

// awaitChannel returns once a bot has connected, which an outage during startup can delay.
func (s *Store) awaitChannel(ctx context.Context) error {
	return wait.Poll(ctx, pollEvery, func() (bool, error) {
		connected, err := s.Approvals.Channels.List(ctx)
		return len(connected) > 0, err
	})
}

// SignInLink returns a link that signs one browser in as a person, and leads it to page, if that is set.
func (s *Store) SignInLink(ctx context.Context, person, page string, ttl time.Duration) (string, error) {
	url, err := s.Identities.PublicURL(ctx)
	if err != nil {
		return "", err
	}
	token, err := s.Identities.InviteSignIn(ctx, person, ttl)
	if err != nil {
		return "", err
	}
	return web.SignInLinkTo(url, token, page), nil
}
