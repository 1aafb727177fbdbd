package approval

import (
	"cmp"
	"fmt"
	"maps"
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
	Kind    rules.CardKind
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
	// Redacted is set once the question has been erased.
	Redacted bool
	// Declines is set if they would end the transaction by answering.
	Declines bool
	// Answerable is set while the card should have buttons.
	Answerable bool
	// NeededLater is set if its step is left to others: see [rules.State.NeededLater].
	NeededLater bool
	// Approved and Denied say how the reader has answered its step.
	Approved, Denied bool
	// RequiresPasskey is set if an approval in a browser needs one, whoever gives it.
	RequiresPasskey bool

	// Transaction is the id, if Entitled. Record is the address of its page, on a notice that is to be sent.
	Transaction, Record string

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

	// Adjustable is set if the request's number can be lowered, or has been, and the card is Entitled.
	Adjustable *Adjustable
	// Away lists those whom the current step waits for, and who are away.
	Away []Absence
	// Glass is set once the glass is broken.
	Glass *BrokenGlass

	// CurrentStep is the step that the transaction has reached, from 1.
	CurrentStep int
	ApprovedBy  []string
	Outcome     client.Outcome
	Reason      client.Reason
	DeniedBy    string
	Note        string // empty unless Entitled

	read *snapshot // what [Cards.Get] drew it from
}

// Due reports whether a card of which nothing has been sent should be sent.
func (c Card) Due() bool { return c.Answerable || c.Record != "" }

// An Adjustable is a number that approvers can lower.
type Adjustable struct {
	policy.Adjustable
	// Current is below Asked if LoweredBy is set.
	Asked, Current, LoweredBy string
}

// Offered reports whether the number can be lowered any further.
func (a *Adjustable) Offered() bool { return a != nil && a.HasRoomBelow(a.Current) }

// Lowered reports whether someone has lowered the number.
func (a *Adjustable) Lowered() bool { return a != nil && a.LoweredBy != "" }

// An Absence is someone being away.
type Absence struct {
	Person string
	Until  time.Time
}

// BrokenGlass is who confirmed a request in an emergency.
type BrokenGlass struct {
	By string
	// Reason is empty unless the card is Entitled, or a notice.
	Reason     string
	ReviewedBy string
	// Reviewable is set if the reader can mark it as reviewed.
	Reviewable bool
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
	zone, err := time.LoadLocation(t.TimeZone)
	if err != nil { // it was known at creation, but perhaps to another replica
		zone = time.UTC
	}
	card := Card{
		Token: k.Token, Kind: k.Kind, Channel: k.To.Channel, Chat: k.To.ID, Group: k.Group, Person: k.To.Person, Ref: k.Ref, Delivered: k.Delivered,
		Languages: k.Languages, Question: t.Questions.In(k.Languages...),
		Redacted: t.Redacted, Entitled: k.Entitled, Declines: !k.Entitled && !t.IgnoreWrongAccount, Answerable: t.Answerable(k, owner), RequiresPasskey: t.RequiresPasskey(),
		Transaction: t.ID, Action: t.Action, Client: t.Client, Machine: t.Machine, Requester: nameIn(t.Policy, t.Requester),
		Deadline: t.ExpiresAt.In(zone), GrantedUntil: t.GrantedUntil.In(zone), CurrentStep: t.Step + 1, Outcome: t.Outcome, Reason: t.Reason,
	}
	if k.Kind == rules.StepCard {
		card.addStep(t, k.Step)
		card.addChoices(t, k, owner)
	} else {
		card.addStep(t, t.Step)
	}
	card.addProgress(t, owner, zone)
	if !k.Entitled {
		card.Transaction, card.Question, card.Sums, card.Note, card.Adjustable, card.Away = "", masked(card.Question, true), nil, "", nil, nil
	}
	if card.Glass != nil && !k.Entitled && k.Kind != rules.NoticeCard {
		card.Glass.Reason = ""
	}
	return card
}

func (c *Card) addStep(t *rules.State, index int) {
	step := t.Steps[index]
	c.Step, c.Steps, c.StepName, c.Quorum, c.Sums = index+1, len(t.Steps), step.Name, step.Quorum, step.Sums
	people := step.People
	if c.Escalated = slices.Contains(t.Escalated, index); c.Escalated {
		people = slices.Concat(people, step.StandIns)
	}
	for _, person := range people[:min(len(people), maxNamed)] {
		c.For = append(c.For, nameIn(t.Policy, person))
	}
	if more := len(people) - maxNamed; more > 0 {
		c.For = append(c.For, fmt.Sprint("+", more))
	}
}

// addChoices adds how the reader has answered the card's step, and can still.
func (c *Card) addChoices(t *rules.State, k *rules.CardState, owner rules.Account) {
	c.NeededLater = k.Step == t.Step && t.NeededLater(owner)
	byReader := func(v rules.Vote) bool { return v.Step == k.Step && owner.Person != "" && v.By.Person == owner.Person }
	c.Approved, c.Denied = slices.ContainsFunc(t.Approvals, byReader), t.Denial != nil && byReader(*t.Denial)
	if k.Entitled && c.Answerable && t.GrantOffered() && !slices.Contains(t.Steps[k.Step].StandIns, k.To.Person) {
		c.Offer = &GrantOffer{For: t.Offer.For, Scope: t.Offer.Scope}
	}
}

// addProgress adds what has happened to the transaction so far.
func (c *Card) addProgress(t *rules.State, owner rules.Account, zone *time.Location) {
	nameOf := func(a rules.Account) string { return cmp.Or(nameIn(t.Policy, a.Person), a.String()) }
	for _, v := range t.Approvals {
		c.ApprovedBy = append(c.ApprovedBy, nameOf(v.By))
	}
	if v := t.Denial; v != nil {
		c.DeniedBy, c.Note = nameOf(v.By), v.Note
	}
	if a := t.Adjustable; a != nil && !t.Redacted {
		c.Adjustable = &Adjustable{Adjustable: *a, Asked: t.Values[a.Slot], Current: t.CurrentValues()[a.Slot]}
	}
	if t.Lowered != nil && !t.Redacted {
		c.Adjustable.LoweredBy = nameOf(t.Lowered.By)
	}
	if g := t.Glass; g != nil {
		c.Glass = &BrokenGlass{By: nameOf(g.By), Reason: g.Reason, ReviewedBy: nameIn(t.Policy, g.ReviewedBy), Reviewable: t.MayReviewGlass(t.Policy, owner.Person)}
	}
	for _, person := range slices.Sorted(maps.Keys(t.Away)) {
		if t.Pending() && len(c.Away) < maxNamed {
			c.Away = append(c.Away, Absence{nameIn(t.Policy, person), t.Away[person].In(zone)})
		}
	}
}

func nameIn(p *policy.Policy, id string) string {
	person, _ := p.Person(id)
	return cmp.Or(person.Name, id)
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
