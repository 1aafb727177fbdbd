package rules

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit/event"
)

// MaxReason is how many characters the reason for breaking the glass can have.
const MaxReason = 1000

// BrokenGlass is a confirmation in an emergency, and what became of it. It is replaced, never modified.
type BrokenGlass struct {
	By     Account   `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
	// Skipped names the steps that did not get their approvals. Told lists their people, and those in `notify`.
	Skipped []string `json:"skipped"`
	Told    []string `json:"told,omitempty"`
	// ReviewedBy is a person.
	ReviewedBy string `json:"reviewed_by,omitempty"`
}

// Report returns what a result and a receipt say. It is nil if g is.
func (g *BrokenGlass) Report() *client.BreakGlass {
	if g == nil {
		return nil
	}
	return &client.BreakGlass{Person: g.By.Person, Account: g.By.String(), Reason: g.Reason, Time: g.At.UTC(), SkippedSteps: g.Skipped}
}

// MayBreakGlass reports whether an account can confirm the transaction now. Its person must be named both by the
// policy that the transaction began under, and by the one in force.
func (s *State) MayBreakGlass(a Account) bool {
	return s.Pending() && slices.Contains(s.Channels, a.Channel) && !a.onlyNotifies() &&
		s.BreakGlass.Names(a.Person) && s.Policy.BreakGlass(s.Action, s.Requester).Names(a.Person)
}

// GlassCardOf returns the card on which an account was offered to break the glass, or nil.
func (t *Transaction) GlassCardOf(a Account) *CardState { return t.cardOf(GlassCard, a) }

func (t *Transaction) cardOf(kind CardKind, a Account) *CardState {
	return t.findCard(func(k *CardState) bool { return k.Kind == kind && k.To.Is(a) && k.To.Person == a.Person })
}

// sendOnce sends an account a card that belongs to no step, unless it has one that has not failed. In a channel that
// the transaction does not use, the card shows none of its values.
func (c *change) sendOnce(kind CardKind, a Account) {
	if k := c.cardOf(kind, a); k == nil {
		c.sendNew(&CardState{Kind: kind, To: a, Entitled: c.admits(c.Step, a)})
	} else if k.Failure != "" {
		k.Failure = ""
		c.send(k)
	}
}

// GlassCardWanted is an account in a chat asking to see a request whose glass it can break. It decides nothing.
type GlassCardWanted struct{ By Account }

func (e GlassCardWanted) apply(c *change) error {
	if !c.MayBreakGlass(e.By) {
		return ErrNotAsked
	}
	c.sendOnce(GlassCard, e.By)
	return nil
}

// BreakGlass is a person confirming a transaction in an emergency, in the place of all who have yet to approve it.
// In a chat they must have been shown its [GlassCard].
type BreakGlass struct {
	From   Account
	Reason string
	// HasPasskey and Signature are as in an [Answer].
	HasPasskey bool
	Signature  *event.Passkey
}

func (e BreakGlass) apply(c *change) error {
	k := c.GlassCardOf(e.From)
	if k == nil && e.From.Channel == Web && c.BreakGlass.Names(e.From.Person) {
		k = c.addPageCard(CardState{Kind: GlassCard, Step: c.Step, To: WebAccount(e.From.ID), Entitled: true})
	}
	if k == nil {
		return ErrNotAsked
	}
	e.Reason = CleanNote(e.Reason)
	switch c.Answered, c.Status = k, e.judge(&c.State); c.Status {
	case Repeated:
	case Counted:
		return c.breakGlass(e)
	default:
		c.refuse(k, e.From, "break_glass", c.Status)
	}
	return nil
}

func (e BreakGlass) judge(s *State) AnswerStatus {
	switch {
	case s.Glass != nil && sameOwner(s.Glass.By, e.From):
		return Repeated
	case !s.Pending():
		return Ended
	case !s.MayBreakGlass(e.From):
		return WrongAccount
	case !IsReason(e.Reason):
		return NoReason
	case s.lacksSignature(e.From, e.HasPasskey, e.Signature):
		return Unsigned
	}
	return Counted
}

// IsReason reports whether a text, as [CleanNote] returns it, will do as the reason for breaking the glass.
func IsReason(text string) bool {
	written := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return strings.ContainsFunc(text, written) && utf8.RuneCountInString(text) <= MaxReason
}

func (c *change) breakGlass(e BreakGlass) error {
	g := &BrokenGlass{By: e.From, At: c.Now, Reason: e.Reason, Told: c.toTell(e.From.Person)}
	if err := c.requireAccounts(g.Told); err != nil {
		return err
	}
	for _, step := range c.Steps[c.Step:] {
		g.Skipped = append(g.Skipped, step.Name)
	}
	entry := c.accountEntry("glass_broken", e.From.Actor(), c.Step, e.From)
	entry.Note, entry.Approvers, entry.Passkey = g.Reason, g.Told, e.Signature
	c.Glass = g
	c.record(entry)
	c.end(client.Confirmed, "", event.System)
	for _, person := range g.Told {
		c.sendNotices(person)
	}
	return nil
}

// toTell returns the people who have yet to approve any step that is left, and those whom either policy says to notify.
func (s *State) toTell(breaker string) []string {
	var people []string
	for step := s.Step; step < len(s.Steps); step++ {
		people = append(people, s.members(step)...)
	}
	people = slices.Concat(s.withoutApprovers(people), s.BreakGlass.Notify, s.Policy.BreakGlass(s.Action, s.Requester).Notify)
	slices.Sort(people)
	return slices.DeleteFunc(slices.Compact(people), func(person string) bool {
		_, exists := s.Policy.Person(person)
		return !exists || person == breaker
	})
}

// sendNotices tells a person everywhere that they can be reached, even while they are away.
func (c *change) sendNotices(person string) {
	sent := false
	for _, a := range c.Accounts[person] {
		if a.Channel == Push || slices.Contains(c.Connected, a.Channel) {
			c.sendOnce(NoticeCard, a)
			sent = true
		}
	}
	if !sent {
		c.recordFailure(c.Step, Account{Person: person}, noAccount)
	}
}

// MayReviewGlass reports whether a person can mark the broken glass as reviewed: an auditor, or someone who was told
// of it, but neither the one who broke it nor the one whose request it was.
func (t *Transaction) MayReviewGlass(p *policy.Policy, person string) bool {
	_, exists := p.Person(person)
	return t.Glass != nil && t.Glass.ReviewedBy == "" && exists && person != t.Glass.By.Person && person != t.Requester &&
		(p.IsAuditor(person) || slices.Contains(t.Glass.Told, person))
}

// ReviewGlass is a person saying that they have looked into a broken glass. It changes no outcome.
type ReviewGlass struct {
	By   Account
	Note string
}

func (e ReviewGlass) apply(c *change) error {
	switch {
	case c.Glass != nil && c.Glass.ReviewedBy != "":
		c.Status = Repeated
		return nil
	case !c.MayReviewGlass(c.Policy, e.By.Person):
		return ErrNotAsked
	}
	reviewed := *c.Glass
	reviewed.ReviewedBy = e.By.Person
	c.Glass, c.Status = &reviewed, Counted
	entry := c.accountEntry("glass_reviewed", e.By.Actor(), c.Step, e.By)
	entry.Note = CleanNote(e.Note)
	c.record(entry)
	c.redrawAll()
	return nil
}
