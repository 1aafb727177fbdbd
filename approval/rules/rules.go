// Package rules decides what happens to a transaction: who may answer, when a step has its quorum, when
// stand-ins join, what a grant covers, who can break the glass, and how the transaction ends.
//
// It has no database, clock or network. [Apply] takes a [State] and an [Event], and returns the new
// state with its [Effects]. The caller saves both in one commit, or neither.
package rules

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit/event"
)

// A State is a transaction, with all that the rules need to know about the world.
type State struct {
	Transaction
	Now time.Time
	// Policy is the one in force, which may be newer than the transaction.
	Policy *policy.Policy
	// Connected names the channels that the host can send to.
	Connected []string
	// Accounts lists registered accounts by person. It may leave people out: see [MissingAccounts].
	Accounts map[string][]Account
	// Absences says until when those of the people in Accounts are away, if they are.
	Absences map[string]time.Time
	// OneCard is set if Cards has only the card that the event is about: see [ErrMissingCards].
	OneCard bool
}

// An Event is something that happens to a transaction.
type Event interface{ apply(*change) error }

// These are all the events: what people do, what clients do, and what the host reports.
var _ = []Event{
	Answer{}, PageAnswer{}, LinkOpened{}, CopyWanted{}, Reachable{}, Presence{},
	GlassCardWanted{}, BreakGlass{}, ReviewGlass{},
	Cancel{}, Consume{}, Exchange{},
	CardShown{}, CardFailed{}, PersonRemoved{}, Void{},
}

// Effects is what must be saved, or queued, along with a new state.
type Effects struct {
	Entries []event.Entry
	// Changed lists the cards that are new or differ.
	Changed []*CardState
	// Draw lists the cards to send or redraw in their chats, Remind those whose chats get a reminder,
	// and Notify those to announce by email or push.
	Draw           []Drawing
	Remind, Notify []*CardState
	// Grant is set if one starts.
	Grant *GrantRecord

	// Status says what became of an [Answer], a [BreakGlass] or a [ReviewGlass], and Answered is its card.
	Status   AnswerStatus
	Answered *CardState
}

// A Drawing is a card to bring up to date. Tapped is [Answer.Tapped], if an answer led to it.
type Drawing struct {
	Card   *CardState
	Tapped string
}

// MissingAccounts is the error for a state that lacks the accounts of people who are to be sent cards.
// Add an item to [State.Accounts] for each of them, empty if they have no account, and apply the event again.
type MissingAccounts []string

func (m MissingAccounts) Error() string {
	return fmt.Sprintf("the accounts of %d people are needed", len(m))
}

func (s *State) requireAccounts(people []string) error {
	if missing := slices.DeleteFunc(slices.Clone(people), func(person string) bool { _, known := s.Accounts[person]; return known }); len(missing) > 0 {
		return MissingAccounts(missing)
	}
	return nil
}

// ErrMissingCards means that an event must be applied again, to a state that has all of its cards.
var ErrMissingCards = errors.New("the event concerns other cards too")

// Apply first does what is due: it ends a transaction that has expired or that nobody can complete, or
// else it reminds and escalates. It then applies e, which may be nil. It never modifies s.
//
// With an error nothing is to be saved. So an answer that is refused, which must be logged, is no error.
// A client's request that is refused gives a [*client.Problem] with no status.
func Apply(s State, e Event) (State, Effects, error) {
	c := newChange(s)
	if c.settle(); c.OneCard && len(c.Entries) > 0 {
		return State{}, Effects{}, ErrMissingCards
	}
	if e != nil {
		if err := e.apply(c); err != nil {
			return State{}, Effects{}, err
		}
	}
	return c.finish()
}

// A change is a state while an event is applied to it, with the effects so far.
type change struct {
	State
	Effects

	// toAsk and toPost are the people and groups of the current step that have yet to be sent cards.
	toAsk  []string
	toPost []policy.Account

	changed map[*CardState]bool
	drawn   map[*CardState]int // an index into Draw
}

func newChange(s State) *change {
	s.Transaction = s.clone()
	return &change{State: s, changed: map[*CardState]bool{}, drawn: map[*CardState]int{}}
}

// finish sends the cards that are due. If too few people can be reached, stand-ins join at once.
func (c *change) finish() (State, Effects, error) {
	err := c.sendDue()
	if err == nil && c.tooFewReachable() {
		c.escalate("unreachable")
		err = c.sendDue()
	}
	if err != nil {
		return State{}, Effects{}, err
	}
	if len(c.Entries) > 0 {
		c.Revision, c.Logged = c.Revision+1, c.Logged+len(c.Entries)
	}
	return c.State, c.Effects, nil
}

func (c *change) record(e event.Entry) {
	e.Time, e.Transaction = c.Now, c.ID
	e.Client, e.Action, e.Requester = c.Client, c.Action, c.Requester
	c.Entries = append(c.Entries, e)
}

// accountEntry returns an entry on what happened to an account at a step.
func (t *Transaction) accountEntry(name, actor string, step int, a Account) event.Entry {
	return event.Entry{
		Event: name, Actor: actor, Step: step + 1, StepName: t.Steps[step].Name,
		Person: a.Person, Channel: a.Channel, Account: a.ID, AccountName: a.Name,
	}
}

// stepEntry returns an entry on the current step.
func (t *Transaction) stepEntry(name string, people []string) event.Entry {
	return event.Entry{Event: name, Actor: event.System, Step: t.Step + 1, StepName: t.Current().Name, Approvers: people}
}

// Refuse returns the error for a client's request that cannot be met.
func Refuse(code, format string, args ...any) error {
	return &client.Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
