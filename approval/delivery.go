package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"assent/approval/identity"
	"assent/audit"
)

// ErrNoCard means that a token is no card's.
var ErrNoCard = errors.New("no such card")

// A Failure is a cause, which no retry cures, of a card not arriving.
type Failure string

// The failures.
const (
	Blocked   Failure = "blocked"  // the person has blocked the bot, or never started it
	Rejected  Failure = "rejected" // the messenger refuses the card
	noAccount Failure = "no_account"
)

// CardShown keeps ref, the channel's own record of the messages that show a card. If whole is set
// every part has been sent, and the card counts as delivered.
func (s *Service) CardShown(ctx context.Context, token, ref string, whole bool) error {
	err := s.update(ctx, byCardAlone(token), func(_ querier, c *change) error {
		k := c.card(token)
		k.Ref = ref
		c.edit(k)
		if whole {
			c.markDelivered(k)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("record delivery: %w", err)
	}
	return nil
}

// CardFailed gives up on a card, and tells the caller if it had not arrived. The transaction stays
// open: others may answer, and [Service.Reached] sends the card again.
func (s *Service) CardFailed(ctx context.Context, token string, why Failure) error {
	err := s.update(ctx, byCardAlone(token), func(tx querier, c *change) error {
		k := c.card(token)
		if c.oneCard && (k.Group || !c.escalateAt().IsZero()) { // others may have to be asked
			return errNeedsAllCards
		}
		if !k.Delivered && k.Failure == "" {
			k.Failure = string(why)
			c.edit(k)
			c.recordFailure(k.Step, k.To, why)
			if k.Group && c.pending() && k.Step == c.Step && c.step().GroupsOnly && !c.groupsOnly() {
				c.unasked = c.candidates(c.Step)
			}
		}
		if why == Blocked {
			return s.identities.MarkBlocked(ctx, tx, k.To)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("record failed delivery: %w", err)
	}
	return nil
}

// Reached notes that an account has written to the bot, and returns it with its person, if any.
// Cards that wait for that person and could not be sent there are sent now.
func (s *Service) Reached(ctx context.Context, a identity.Account) (identity.Account, error) {
	a, err := s.identities.Refresh(ctx, a)
	if err != nil || a.Person == "" {
		return a, err
	}
	err = s.eachPending(ctx, func(ctx context.Context, id string) error {
		return s.update(ctx, byID(id), func(_ querier, c *change) error {
			if c.pending() && c.entitled(a) {
				c.reach(a)
			}
			return nil
		})
	}, `$1 = ANY(waiting_for)`, a.Person)
	if err != nil {
		return a, fmt.Errorf("send waiting cards: %w", err)
	}
	return a, nil
}

func (s *Service) updateCard(ctx context.Context, token string, rule func(querier, *change, *card) error) error {
	return s.update(ctx, byCard(token), func(tx querier, c *change) error { return rule(tx, c, c.card(token)) })
}

// askAll sends the cards that are due, given the accounts of their people.
func (c *change) askAll(accounts []identity.Account) {
	connected := func(channel string) bool {
		return slices.Contains(c.Channels, channel) && len(usable(c.connected, []string{channel})) > 0
	}
	for _, chat := range c.unposted {
		if to := (identity.Account{Channel: chat.Channel, ID: chat.ID}); connected(to.Channel) {
			c.add(&card{Token: rand.Text(), Step: c.Step, To: to, Languages: c.languagesOf(to), Group: true, Entitled: true})
		}
	}
	entitled, reached := c.entitlement(), map[string]bool{}
	accounts = slices.DeleteFunc(accounts, func(a identity.Account) bool { return !connected(a.Channel) || !entitled(a) })
	c.reach(accounts...)
	for _, a := range accounts {
		reached[a.Person] = true
	}
	for _, person := range c.unasked {
		if !reached[person] && !c.hasInbox(person) {
			c.recordFailure(c.Step, identity.Account{Person: person}, noAccount)
		}
	}
	c.unasked, c.unposted = nil, nil
}

// reach puts the current step before entitled accounts: in their channel's group, or directly, or both.
func (c *change) reach(accounts ...identity.Account) {
	direct := map[string][]*card{} // by account
	for _, k := range c.cards {
		if k.Group && k.Step == c.Step {
			c.addMembers(k, accounts)
		}
		direct[k.To.String()] = append(direct[k.To.String()], k)
	}
	if c.groupsOnly() {
		return
	}
	for _, a := range accounts {
		c.askUnlessAmong(direct[a.String()], a, true, false)
	}
}

func (c *change) addMembers(group *card, accounts []identity.Account) {
	members := setOf(group.Members)
	for _, a := range accounts {
		if a.Channel == group.To.Channel && !members[a.Person] {
			members[a.Person], group.Members = true, append(group.Members, a.Person)
			c.edit(group)
		}
	}
}

// groupsOnly is false if the step's groups cannot be posted to, so that its people can still be asked.
func (c *change) groupsOnly() bool {
	return c.step().GroupsOnly && c.findCard(func(k *card) bool { return k.Group && k.Step == c.Step && k.Failure == "" }) != nil
}

// failureOf says why none of a person's cards of the current step is on its way, or is empty if they
// have or need none.
func (c *change) failureOf(person string, cards []*card) Failure {
	switch {
	case slices.ContainsFunc(cards, (*card).underway), len(cards) == 0 && c.hasInbox(person):
		return ""
	case len(cards) == 0:
		return noAccount
	default:
		return Failure(cards[0].Failure)
	}
}

func (k *card) underway() bool { return k.Entitled && k.Failure == "" }

// ask has an account shown the current step's card, unless it has one. A card that is asked for
// through the link is a second one, because the first may be far up the chat.
func (c *change) ask(a identity.Account, linked bool) {
	c.askUnlessAmong(c.cards, a, c.entitled(a), linked)
}

func (c *change) askUnlessAmong(cards []*card, a identity.Account, entitled, linked bool) {
	i := slices.IndexFunc(cards, func(k *card) bool {
		return k.Step == c.Step && k.To.String() == a.String() && k.To.Person == a.Person && k.Entitled == entitled && (k.Linked || !linked || k.Failure != "")
	})
	if i < 0 {
		c.add(&card{Token: rand.Text(), Step: c.Step, To: a, Languages: c.languagesOf(a), Linked: linked, Entitled: entitled})
	} else if k := cards[i]; k.Failure != "" {
		k.Failure, k.Linked = "", k.Linked || linked
		c.send(k)
	}
}

func (c *change) add(k *card) {
	c.cards = append(c.cards, k)
	c.send(k)
}

func (c *change) send(k *card) {
	c.edit(k)
	c.show(k, "")
	if k.To.Channel == Email {
		c.jobs = append(c.jobs, MailCard{Token: k.Token})
	}
}

func (c *change) languagesOf(a identity.Account) []string {
	person, _ := c.policy.Person(a.Person)
	return slices.DeleteFunc([]string{person.Language, a.Language, c.Locale}, func(l string) bool { return l == "" })
}

func (c *change) markDelivered(k *card) {
	if !k.Delivered {
		k.Delivered, k.Failure = true, ""
		c.edit(k)
		c.record(c.about("delivered", audit.System, k.Step, k.To))
	}
}

func (c *change) recordFailure(step int, a identity.Account, why Failure) {
	entry := c.about("delivery_failed", audit.System, step, a)
	entry.Reason = string(why)
	c.record(entry)
}
