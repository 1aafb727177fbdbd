package rules

import (
	"crypto/rand"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/audit/event"
)

// An Answer is one press of a card's button.
type Answer struct {
	// Token is the card's. It comes from the person's app, so it proves nothing by itself.
	Token string
	// From is who pressed, according to the messenger, or on the [Web] to their session.
	From Account
	// Chat is where they pressed. An account's direct chat with the bot has the account's id, and so has its inbox.
	Chat string
	// Tapped names the message that was pressed, in the channel's own terms.
	Tapped  string
	Approve bool
	// Grant, with Approve, approves "for a while".
	Grant bool
	// LowerTo, with Approve, approves this number in place of the one that [Terms.Adjustable] names.
	LowerTo string
	// Note goes to the client with a denial.
	Note string
	// TextFollows marks an answer that has yet to get its note or its number. It is refused as any other would be,
	// but where one would count it changes nothing, and its status is [TextAwaited].
	TextFollows bool
	// HasPasskey is set on the [Web] if the person has one. Signature is that passkey's, over this very
	// approval. The caller must have verified it.
	HasPasskey bool
	Signature  *event.Passkey
}

// An AnswerStatus says what became of an answer. All but [Counted], [Repeated] and [TextAwaited] are
// logged as refused, with the status as the reason.
type AnswerStatus string

// The statuses.
const (
	Counted      AnswerStatus = "counted"
	Repeated     AnswerStatus = "repeated"      // the same person gave the same answer before
	TextAwaited  AnswerStatus = "text_awaited"  // see [Answer.TextFollows]
	Ended        AnswerStatus = "ended"         // the transaction is over
	StepOver     AnswerStatus = "step_over"     // the card's step is over
	WrongAccount AnswerStatus = "wrong_account" // the account is not entitled to the current step
	WrongCard    AnswerStatus = "wrong_card"    // the card is another chat's, or does not show every value
	NeededLater  AnswerStatus = "needed_later"  // see [State.NeededLater]
	Unsigned     AnswerStatus = "no_passkey"    // the approval needs a passkey's signature
	NotLower     AnswerStatus = "not_lower"     // see [State.LowerTo]
	NoReason     AnswerStatus = "no_reason"     // breaking the glass needs one, of up to [MaxReason] characters
)

func (a Answer) apply(c *change) error {
	c.Answered = c.Card(a.Token)
	c.Status = c.answer(c.Answered, a)
	return nil
}

// A PageAnswer is an answer on the [Web]. Showing a page stores nothing, so the answer says what was
// shown, and the card is stored from its first answer on.
type PageAnswer struct {
	Answer
	Step             int
	Linked, Entitled bool
}

func (e PageAnswer) apply(c *change) error {
	k := c.findCard(func(k *CardState) bool {
		return k.Kind == StepCard && k.To.Is(e.From) && k.Step == e.Step && k.Linked == e.Linked && k.Entitled == e.Entitled
	})
	if k == nil {
		k = c.addPageCard(CardState{Step: e.Step, To: WebAccount(e.From.ID), Linked: e.Linked, Entitled: e.Entitled})
	}
	e.Token = k.Token
	return e.Answer.apply(c)
}

func (c *change) addPageCard(k CardState) *CardState {
	k.Token, k.Delivered = rand.Text(), true
	c.Cards = append(c.Cards, &k)
	c.edit(&k)
	return &k
}

// MayAnswer reports whether an account's denial on a card would count now.
func (s *State) MayAnswer(k *CardState, from Account) bool {
	return k.isFor(from, k.To.ID) && s.judge(k, Answer{From: from}) == Counted
}

// isFor reports whether an account can have answered the card in a chat.
func (k *CardState) isFor(a Account, chat string) bool {
	return k.Kind == StepCard && k.To.Channel == a.Channel && k.To.ID == chat && (k.Group || k.To.ID == a.ID)
}

func (c *change) answer(k *CardState, a Answer) AnswerStatus {
	if !k.isFor(a.From, a.Chat) {
		c.refuse(k, a.From, a.word(), WrongCard)
		return WrongCard
	}
	c.markDelivered(k) // a tap can arrive before the messenger's reply to the send
	status := c.judge(k, a)
	if !k.Group || status != WrongAccount && !a.TextFollows { // a bystander cannot use up the group's rate limit on edits
		c.draw(k, a.Tapped)
	}
	switch {
	case status == Repeated:
	case status != Counted:
		c.refuse(k, a.From, a.word(), status)
		if status == WrongAccount && k.Linked && !c.IgnoreWrongAccount {
			c.end(client.Declined, client.WrongAccount, event.System)
		}
	case a.TextFollows:
		return TextAwaited
	case a.Approve:
		c.approve(a)
	default:
		c.deny(a)
	}
	return status
}

func (s *State) judge(k *CardState, a Answer) AnswerStatus {
	earlier, approved := s.approvalBy(a.From)
	_, isLower := s.LowerTo(a.LowerTo)
	switch {
	case a.Approve && approved && earlier.Step == k.Step && !isLower, !a.Approve && s.Denial != nil && sameOwner(s.Denial.By, a.From):
		return Repeated
	case !s.Pending():
		return Ended
	case k.Step != s.Step:
		return StepOver
	case !s.Entitled(a.From):
		return WrongAccount
	case !k.Entitled:
		return WrongCard
	case a.Approve && s.NeededLater(a.From):
		return NeededLater
	case a.Approve && a.LowerTo != "" && !isLower && !s.coversLowered(a.LowerTo):
		return NotLower
	case a.Approve && s.lacksSignature(a.From, a.HasPasskey, a.Signature):
		return Unsigned
	}
	return Counted
}

func (s *State) lacksSignature(from Account, hasPasskey bool, signature *event.Passkey) bool {
	return from.Channel == Web && signature == nil && (hasPasskey || s.RequiresPasskey())
}

// RequiresPasskey reports whether the action does now, or did when the transaction was created.
func (s *State) RequiresPasskey() bool {
	action, ok := s.Policy.Action(s.Action)
	return s.PasskeyRequired || ok && action.RequiresPasskey()
}

// approve also takes a lower number from someone who has approved the step before, and does not count them again.
func (c *change) approve(a Answer) {
	c.lower(a)
	if _, again := c.approvalBy(a.From); again {
		return
	}
	c.Approvals = append(c.Approvals, Vote{Step: c.Step, By: a.From, At: c.Now, Grant: a.Grant})
	entry := c.accountEntry("approved", a.From.Actor(), c.Step, a.From)
	entry.Passkey = a.Signature
	c.record(entry)
	c.redrawAll()
	switch stepDone := c.needed(c.Step) == 0; {
	case stepDone && c.Step == len(c.Steps)-1:
		c.end(client.Confirmed, "", event.System)
		if c.GrantOffered() {
			c.startGrant()
		}
	case stepDone:
		c.startStep(c.Step + 1)
	}
}

func (c *change) deny(a Answer) {
	entry := c.accountEntry("denied", a.From.Actor(), c.Step, a.From)
	entry.Note = CleanNote(a.Note)
	c.Denial = &Vote{Step: c.Step, By: a.From, At: c.Now, Note: entry.Note}
	c.record(entry)
	c.end(client.Declined, client.Denied, event.System)
}

// CleanNote returns a person's words as they are stored. Postgres cannot store a NUL in JSON.
func CleanNote(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", ""))
}

func (a Answer) word() string {
	if a.Approve {
		return "approve"
	}
	return "deny"
}

// refuse logs an answer that does not count, once: pressing again and again cannot flood the log.
func (c *change) refuse(k *CardState, from Account, answer string, why AnswerStatus) {
	entry := c.accountEntry("refused", from.Actor(), k.Step, from)
	entry.Reason, entry.Answer = string(why), answer
	if refusal := strings.Join([]string{from.String(), entry.Answer, entry.Reason}, " "); !slices.Contains(k.Refused, refusal) {
		k.Refused = append(k.Refused, refusal)
		c.edit(k)
		c.record(entry)
	}
}

// PersonRemoved is a person losing their accounts. A pending transaction that they have approved fails.
type PersonRemoved struct{ Person string }

func (e PersonRemoved) apply(c *change) error {
	if c.Pending() && slices.ContainsFunc(c.Approvals, func(v Vote) bool { return v.By.Person == e.Person }) {
		c.end(client.Failed, client.NoApprover, event.System)
	}
	return nil
}
