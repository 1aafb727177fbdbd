package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// An Answer is one press of a card's button.
type Answer struct {
	// Token is the card's. It comes from the messenger's client, so it proves nothing by itself.
	Token string
	// From is who pressed, on the messenger's word, or on the [Web] that of their session.
	From identity.Account
	// Chat is where they pressed. An account's direct chat with the bot goes by the account's id,
	// and so does its inbox.
	Chat string
	// Tapped names the message that was pressed, in the channel's own terms. See [ShowCard].
	Tapped  string
	Approve bool
	// Grant, with Approve, takes up the card's [Card.Offer].
	Grant bool
	// Note goes to the caller with a denial.
	Note string
	// NoteFollows marks a denial that is yet to get its note. It is refused as any denial would be,
	// but where one would count it changes nothing, and the verdict is [NoteAwaited].
	NoteFollows bool
}

// A Verdict says what became of an answer. All but [Counted], [Repeated] and [NoteAwaited] are logged
// as refused, with the verdict as the reason.
type Verdict string

// The verdicts.
const (
	Counted      Verdict = "counted"
	Repeated     Verdict = "repeated"      // the same person gave the same answer before
	NoteAwaited  Verdict = "note_awaited"  // see [Answer.NoteFollows]
	Ended        Verdict = "ended"         // the transaction is over
	StepOver     Verdict = "step_over"     // the card's step is over
	WrongAccount Verdict = "wrong_account" // the account is not entitled to the current step
	WrongCard    Verdict = "wrong_card"    // the card is another chat's, or does not show every value
)

// Answered is what became of an answer.
type Answered struct {
	Verdict Verdict
	// Card is the pressed card as the answer left it. It is empty if the verdict is [WrongCard].
	Card Card
}

// Answer records one answer, from any channel. On a nil error the answer, or its refusal, is
// committed with its audit entry. A connection lost during commit leaves that unknown; repeating
// the call is safe. A token that is no card's gives [ErrNoCard].
func (s *Service) Answer(ctx context.Context, a Answer) (result Answered, err error) {
	record := func(tx querier, c *change, k *card) error {
		if a.From, err = s.identities.Identify(ctx, tx, a.From); err != nil {
			return err
		}
		result.Verdict = c.answer(k, a)
		if result.Verdict != WrongCard {
			result.Card = c.draw(k, a.From)
		}
		return nil
	}
	if a.From.Channel == Web {
		err = s.updateTicket(ctx, a.Token, a.From.ID, record)
	} else {
		err = s.updateCard(ctx, a.Token, record)
	}
	if errors.Is(err, ErrNoCard) {
		return Answered{}, ErrNoCard
	} else if err != nil {
		return Answered{}, fmt.Errorf("record answer: %w", err)
	}
	return result, nil
}

// MayAnswer reports whether an account's answer on a card would count now. It records nothing.
func (s *Service) MayAnswer(ctx context.Context, token string, from identity.Account) (may bool, err error) {
	err = s.updateCard(ctx, token, func(tx querier, c *change, k *card) error {
		from, err := s.identities.Identify(ctx, tx, from)
		may = err == nil && k.isFor(from, k.To.ID) && c.judge(k, Answer{From: from}) == Counted
		return err
	})
	return may, err
}

// isFor reports whether an account can have pressed the card in a chat.
func (k *card) isFor(a identity.Account, chat string) bool {
	return k.To.Channel == a.Channel && k.To.ID == chat && (k.Group || k.To.ID == a.ID)
}

// answer applies an answer whose account has been identified.
func (c *change) answer(k *card, a Answer) Verdict {
	if !k.isFor(a.From, a.Chat) {
		c.refuse(k, a, WrongCard)
		return WrongCard
	}
	c.markDelivered(k) // a tap can beat the reply to the send
	verdict := c.judge(k, a)
	if !k.Group || verdict != WrongAccount && !a.NoteFollows { // a bystander cannot use up the group's rate of edits
		c.show(k, a.Tapped)
	}
	switch {
	case verdict == Repeated:
	case verdict != Counted:
		c.refuse(k, a, verdict)
		if verdict == WrongAccount && k.Linked && !c.IgnoreWrongAccount {
			c.end(client.Declined, client.WrongAccount, audit.System)
		}
	case a.NoteFollows:
		return NoteAwaited
	case a.Approve:
		c.approve(a.From, a.Grant)
	default:
		c.deny(a.From, a.Note)
	}
	return verdict
}

func (c *change) judge(k *card, a Answer) Verdict {
	switch {
	case c.repeats(k, a):
		return Repeated
	case !c.pending():
		return Ended
	case k.Step != c.Step:
		return StepOver
	case !c.entitled(a.From):
		return WrongAccount
	case !k.Entitled:
		return WrongCard
	}
	return Counted
}

func (c *change) repeats(k *card, a Answer) bool {
	if !a.Approve {
		return c.Denial != nil && sameHolder(c.Denial.By, a.From)
	}
	earlier, ok := c.approvalBy(a.From)
	return ok && earlier.Step == k.Step
}

// entitled reports whether an account may answer the current step. Someone who has approved this
// step still may, since until the step is complete they can think again and deny.
func (c *change) entitled(a identity.Account) bool { return c.entitlement()(a) }

// entitlement is entitled for many accounts: it works out the step's members once.
func (c *change) entitlement() func(identity.Account) bool {
	members := setOf(c.members(c.Step))
	return func(a identity.Account) bool {
		if earlier, ok := c.approvalBy(a); ok && earlier.Step != c.Step || !c.admits(c.Step, a) {
			return false
		}
		return c.step().Anyone || members[a.Person]
	}
}

func (c *change) approve(by identity.Account, grant bool) {
	c.Approvals = append(c.Approvals, vote{Step: c.Step, By: by, At: c.now, Grant: grant})
	c.record(c.about("approved", by.Actor(), c.Step, by))
	c.redraw()
	switch stepDone := c.needed(c.Step) == 0; {
	case stepDone && c.Step == len(c.Steps)-1:
		c.end(client.Confirmed, "", audit.System)
		if c.offered() {
			c.startGrant()
		}
	case !c.completable():
		c.end(client.Failed, client.NoApprover, audit.System)
	case stepDone:
		c.startStep(c.Step + 1)
	}
}

func (c *change) deny(by identity.Account, note string) {
	note = strings.TrimSpace(strings.ReplaceAll(note, "\x00", "")) // jsonb cannot hold a NUL
	c.Denial = &vote{Step: c.Step, By: by, At: c.now, Note: note}
	entry := c.about("denied", by.Actor(), c.Step, by)
	entry.Note = note
	c.record(entry)
	c.end(client.Declined, client.Denied, audit.System)
}

// refuse logs an answer that does not count, once: pressing again and again cannot flood the log.
func (c *change) refuse(k *card, a Answer, why Verdict) {
	entry := c.about("refused", a.From.Actor(), k.Step, a.From)
	entry.Reason, entry.Answer = string(why), "deny"
	if a.Approve {
		entry.Answer = "approve"
	}
	if refusal := strings.Join([]string{a.From.String(), entry.Answer, entry.Reason}, " "); !slices.Contains(k.Refused, refusal) {
		k.Refused = append(k.Refused, refusal)
		c.edit(k)
		c.record(entry)
	}
}
