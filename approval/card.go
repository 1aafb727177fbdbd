package approval

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/rules"
)

// A Card is what one chat should show of a transaction, from committed state. People appear by
// their display names. Someone with no person appears as their account, "CHANNEL:ID".
type Card struct {
	// Token goes into the buttons. In a messenger it is 26 characters of A-Z and 2-7.
	Token   string
	Channel string
	// Chat is where the card goes. An account's direct chat with the bot goes by the account's id.
	Chat string
	// Group is set if Chat is a group. Person is whom the card is for, if it is for one of the policy's people.
	Group  bool
	Person string
	// Ref is what [Cards.Shown] was last given, and Delivered whether the whole card has arrived.
	Ref       string
	Delivered bool
	// Languages lists the reader's preferences, best first. It and Question never change.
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
	// NeededLater is set if its step is left to others: see [rules.State.NeededLater].
	NeededLater bool
	// Approved and Denied say how the reader has answered its step.
	Approved, Denied bool
	// RequiresPasskey is set if an approval in a browser needs one, whoever gives it.
	RequiresPasskey bool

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
	// Sums has the totals over time that the step was judged on, if Entitled.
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

	read *snapshot // what [Cards.Get] drew it from
}

// A GrantOffer is what "Approve for a while" would cover.
type GrantOffer struct {
	For   time.Duration
	Scope []policy.Field
}

// maxNamed is how many of a step's people a card names.
const maxNamed = 20

// draw words a card for its account, as that is registered now.
func draw(t *rules.State, k *rules.CardState, owner rules.Account) Card {
	step := t.Steps[k.Step]
	zone, err := time.LoadLocation(t.TimeZone)
	if err != nil { // it was known at creation, but perhaps to another replica
		zone = time.UTC
	}
	nameOf := func(id string) string {
		person, _ := t.Policy.Person(id)
		return cmp.Or(person.Name, id)
	}
	card := Card{
		Token: k.Token, Channel: k.To.Channel, Chat: k.To.ID, Group: k.Group, Person: k.To.Person, Ref: k.Ref, Delivered: k.Delivered,
		Languages: k.Languages, Question: t.Questions.In(k.Languages...),
		Entitled: k.Entitled, Declines: !k.Entitled && !t.IgnoreWrongAccount, Answerable: t.Answerable(k, owner),
		Transaction: t.ID, Action: t.Action, Client: t.Client, Machine: t.Machine, Requester: nameOf(t.Requester),
		Step: k.Step + 1, Steps: len(t.Steps), StepName: step.Name, Quorum: step.Quorum, Sums: step.Sums,
		Deadline: t.ExpiresAt.In(zone), Escalated: slices.Contains(t.Escalated, k.Step), GrantedUntil: t.GrantedUntil.In(zone),
		CurrentStep: t.Step + 1, Outcome: t.Outcome, Reason: t.Reason,
	}
	card.NeededLater, card.RequiresPasskey = k.Step == t.Step && t.NeededLater(owner), t.RequiresPasskey()
	byReader := func(v rules.Vote) bool { return v.Step == k.Step && owner.Person != "" && v.By.Person == owner.Person }
	card.Approved, card.Denied = slices.ContainsFunc(t.Approvals, byReader), t.Denial != nil && byReader(*t.Denial)
	if k.Entitled && card.Answerable && t.GrantOffered() && !slices.Contains(step.StandIns, k.To.Person) {
		card.Offer = &GrantOffer{For: t.Offer.For, Scope: t.Offer.Scope}
	}
	people := step.People
	if card.Escalated {
		people = slices.Concat(people, step.StandIns)
	}
	for _, person := range people[:min(len(people), maxNamed)] {
		card.For = append(card.For, nameOf(person))
	}
	if more := len(people) - maxNamed; more > 0 {
		card.For = append(card.For, fmt.Sprint("+", more))
	}
	for _, v := range t.Approvals {
		card.ApprovedBy = append(card.ApprovedBy, cmp.Or(nameOf(v.By.Person), v.By.String()))
	}
	if v := t.Denial; v != nil {
		card.DeniedBy, card.Note = cmp.Or(nameOf(v.By.Person), v.By.String()), v.Note
	}
	if !k.Entitled {
		card.Transaction, card.Question, card.Sums, card.Note = "", masked(card.Question, true), nil, ""
	}
	return card
}

// Preview is the question for a locked screen: it has no values, and no fields.
func (c Card) Preview() string { return masked(c.Question, false).String() }

// masked hides the caller's values and, if asked, the host's words that reveal them. The mask does not tell a value's length.
func masked(q policy.Question, private bool) policy.Question {
	hidden := policy.Question{Language: q.Language, Spans: slices.Clone(q.Spans)}
	for i, span := range hidden.Spans {
		if span.Value || span.Private && private {
			hidden.Spans[i] = policy.Span{Text: "•••", Value: true}
		}
	}
	hidden.Spans = slices.CompactFunc(hidden.Spans, func(a, b policy.Span) bool { return a.Value && b.Value })
	return hidden
}
