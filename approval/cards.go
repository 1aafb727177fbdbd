package approval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
)

// A Card is what one chat should show of a transaction, from committed state. People appear by
// the names that they go by. Someone with no person appears as their account, "telegram:12345".
type Card struct {
	// Token goes into the buttons. In a messenger it is 26 characters of A-Z and 2-7.
	Token   string
	Channel string
	// Chat is where the card goes. An account's direct chat with the bot goes by the account's id.
	Chat string
	// Group is set if Chat is a group. Person is whom the card is for, if it is for one of the policy's people.
	Group  bool
	Person string
	// Ref is what [Service.CardShown] was last given, and Delivered whether the whole card has arrived.
	Ref       string
	Delivered bool
	// Languages holds the reader's preferences, best first. It and Question never change.
	Languages []string
	// Question has no fields unless Entitled, and the values in its sentence are then masked.
	Question policy.Question
	// Entitled is unset for someone who opened a link that is not for them.
	Entitled bool
	// Declines is set if they would end the transaction by answering.
	Declines bool
	// Answerable is set while the card should have buttons. Without it, a card of which nothing
	// has been sent need not be sent.
	Answerable bool

	// Transaction is the id, if Entitled.
	Transaction string

	Action string
	Client string
	// Machine is what the client's machine called itself at its login, if it had one.
	Machine   string
	Requester string
	Step      int // from 1
	Steps     int
	StepName  string
	// For lists whom the card's step is for, and ends in "+980" if they are too many to name.
	// It is empty if that is anyone with the link.
	For    []string
	Quorum int
	// Sums holds the totals over time that the step was judged on, if Entitled.
	Sums     []policy.Sum
	Deadline time.Time // in the caller's time zone

	// Escalated is set once stand-ins have joined the card's step, and For with it.
	Escalated bool
	// Offer is set while "Approve for a while" can start a grant, and GrantedUntil once it has.
	Offer        *GrantOffer
	GrantedUntil time.Time

	// CurrentStep is the step that the transaction has reached, from 1.
	CurrentStep int
	ApprovedBy  []string
	Outcome     client.Outcome
	Reason      client.Reason
	DeniedBy    string
	Note        string // empty unless Entitled
}

// Card returns the card with this token as it should now look, or [ErrNoCard].
func (s *Service) Card(ctx context.Context, token string) (Card, error) {
	c, err := s.view(ctx, byCardAlone(token))
	if err != nil {
		return Card{}, fmt.Errorf("read card: %w", err)
	}
	k := c.card(token)
	holder, err := s.holder(ctx, c, k)
	return c.draw(k, holder), err
}

// holder returns a card's account, without its person if it is no longer theirs and that matters.
func (s *Service) holder(ctx context.Context, c *change, k *card) (identity.Account, error) {
	a := k.To
	if a.Person == "" || !c.answerable(k, a) {
		return a, nil
	}
	accounts, err := s.identities.Accounts(ctx, s.db, a.Person)
	if !slices.ContainsFunc(accounts, func(b identity.Account) bool { return a.String() == b.String() }) {
		a.Person = ""
	}
	return a, err
}

// Waiting returns a card for each transaction that waits for an account's answer, the most urgent
// first: its own or, if it has none, a group's. Pass it an account that [Service.Reached] has returned.
func (s *Service) Waiting(ctx context.Context, a identity.Account) (cards []Card, err error) {
	err = s.eachPending(ctx, func(ctx context.Context, id string) error {
		c, err := s.view(ctx, byID(id))
		if err != nil {
			return err
		}
		if k := cmp.Or(c.openCardOf(a), c.groupCardFor(a)); k != nil {
			cards = append(cards, c.draw(k, a))
		}
		return nil
	}, `($3 = ANY(waiting_for) OR EXISTS (SELECT FROM cards WHERE transaction_id = id AND card->'to'->>'channel' = $1 AND card->'to'->>'id' = $2))`,
		a.Channel, a.ID, a.Person)
	if err != nil {
		return nil, fmt.Errorf("list waiting cards: %w", err)
	}
	return cards, nil
}

// openCardOf returns the direct card on which an account can approve now, if any.
func (c *change) openCardOf(a identity.Account) *card {
	return c.findCard(func(k *card) bool { return k.To.String() == a.String() && k.Entitled && c.answerable(k, a) })
}

// groupCardFor returns a copy of a group's card, in the account's language, if the step waits for that account.
func (c *change) groupCardFor(a identity.Account) *card {
	k := c.findCard(func(k *card) bool { return k.Group && c.answerable(k, a) })
	if _, approved := c.approvalBy(a); k == nil || approved || !c.entitled(a) {
		return nil
	}
	translated := *k
	translated.Languages = c.languagesOf(a)
	return &translated
}

// DirectCard returns an account's own copy of a group's card, and has it sent if there was none.
// It gives [ErrNoCard] unless the card's step waits for that account.
func (s *Service) DirectCard(ctx context.Context, groupToken string, a identity.Account) (direct Card, err error) {
	var k *card
	err = s.updateCard(ctx, groupToken, func(tx querier, c *change, group *card) error {
		a, err := s.identities.Identify(ctx, tx, a)
		if err != nil || !group.Group || group.Step != c.Step || c.groupCardFor(a) == nil {
			return err
		}
		c.ask(a, false)
		if k = c.openCardOf(a); k != nil {
			direct = c.draw(k, a)
		}
		return nil
	})
	switch {
	case err != nil:
		return Card{}, fmt.Errorf("copy a group's card: %w", err)
	case k == nil:
		return Card{}, ErrNoCard
	}
	return direct, nil
}

func (c *change) answerable(k *card, holder identity.Account) bool {
	return c.answerableBy(k, holder, c.entitled)
}

func (c *change) answerableBy(k *card, holder identity.Account, entitled func(identity.Account) bool) bool {
	if k.Group {
		return c.pending() && k.Step == c.Step
	}
	earlier, approved := c.approvalBy(holder)
	return c.pending() && k.Step == c.Step && (!approved || earlier.Step != k.Step) && k.Entitled == entitled(holder)
}

// maxNamed is how many of a step's people a card names.
const maxNamed = 20

func (c *change) draw(k *card, holder identity.Account) Card {
	step := c.Steps[k.Step]
	zone, err := time.LoadLocation(c.TimeZone)
	if err != nil { // it was known at creation, but perhaps to another replica
		zone = time.UTC
	}
	view := Card{
		Token: k.Token, Channel: k.To.Channel, Chat: k.To.ID, Ref: k.Ref, Delivered: k.Delivered,
		Languages: k.Languages, Question: c.Questions.In(k.Languages...),
		Entitled: k.Entitled, Declines: !k.Entitled && !c.IgnoreWrongAccount, Answerable: c.answerable(k, holder),
		Transaction: c.id, Action: c.Action, Client: c.Client, Machine: c.Machine, Requester: c.nameOf(c.Requester),
		Step: k.Step + 1, Steps: len(c.Steps), StepName: step.Name, Quorum: step.Quorum, Sums: step.Sums,
		Deadline: c.expiresAt.In(zone), CurrentStep: c.Step + 1, Outcome: c.Outcome, Reason: c.Reason,
	}
	view.Group, view.Person, view.Escalated, view.GrantedUntil = k.Group, k.To.Person, c.escalated(k.Step), c.GrantedUntil.In(zone)
	if k.Entitled && view.Answerable && c.offered() && !slices.Contains(step.StandIns, k.To.Person) {
		view.Offer = &GrantOffer{For: c.Offer.For, Scope: c.Offer.Scope}
	}
	people := step.People
	if view.Escalated {
		people = slices.Concat(people, step.StandIns)
	}
	for _, person := range people[:min(len(people), maxNamed)] {
		view.For = append(view.For, c.nameOf(person))
	}
	if more := len(people) - maxNamed; more > 0 {
		view.For = append(view.For, fmt.Sprint("+", more))
	}
	for _, v := range c.Approvals {
		view.ApprovedBy = append(view.ApprovedBy, c.nameOfHolder(v.By))
	}
	if c.Denial != nil {
		view.DeniedBy, view.Note = c.nameOfHolder(c.Denial.By), c.Denial.Note
	}
	if !k.Entitled {
		view.Transaction, view.Question, view.Sums, view.Note = "", withoutValues(view.Question), nil, ""
	}
	return view
}

// withoutValues keeps only the policy's own words. The mask does not tell a value's length.
func withoutValues(q policy.Question) policy.Question {
	masked := policy.Question{Language: q.Language, Spans: slices.Clone(q.Spans)}
	for i, span := range masked.Spans {
		if span.Value || span.Private {
			masked.Spans[i] = policy.Span{Text: "•••", Value: true}
		}
	}
	masked.Spans = slices.CompactFunc(masked.Spans, func(a, b policy.Span) bool { return a.Value && b.Value })
	return masked
}

func (c *change) nameOf(id string) string {
	person, _ := c.policy.Person(id)
	return cmp.Or(person.Name, id)
}

func (c *change) nameOfHolder(a identity.Account) string {
	return cmp.Or(c.nameOf(a.Person), a.String())
}
