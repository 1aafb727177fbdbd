package rules

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit/event"
)

// InUse says why a transaction cannot lose its contents yet, and what would end that. It is empty if it can.
func (s *State) InUse() string {
	switch {
	case s.Pending():
		return "it is pending: have it denied or cancelled first"
	case s.Outcome == client.Confirmed && s.WhyVoid() == "" && !s.Now.After(s.usableUntil()):
		return "its approval can still be used, until " + s.usableUntil().UTC().Format(time.RFC3339)
	case s.Glass != nil && s.Glass.ReviewedBy == "":
		return "its glass was broken: have that reviewed first"
	}
	return ""
}

func (t *Transaction) usableUntil() time.Time {
	if t.ConsumedAt.IsZero() {
		return t.EndedAt.Add(t.UseWithin)
	}
	return t.ConsumedAt.Add(consumeRetry)
}

// Erased returns the transaction without its question, values, notes and receipt. It keeps the numbers that a budget
// or a sum still adds up.
func (s *State) Erased() Transaction {
	t, kept := s.clone(), policy.Values{}
	for _, slot := range s.stillSummed() {
		if value := s.CurrentValues()[slot]; Amount(value).IsPositive() {
			kept[slot] = value
		}
	}
	t.Values, t.Questions, t.Expected, t.Offer, t.Fingerprint, t.Receipt, t.Redacted = kept, nil, nil, nil, nil, "", true
	if !s.raisesBudget() {
		t.Binding = ""
	}
	t.Steps = slices.Clone(t.Steps)
	for i := range t.Steps {
		t.Steps[i].Sums = nil
	}
	if t.Denial != nil {
		t.Denial = &Vote{Step: t.Denial.Step, By: t.Denial.By, At: t.Denial.At}
	}
	if t.Glass != nil {
		t.Glass = new(*t.Glass)
		t.Glass.Reason = ""
	}
	if t.Lowered != nil { // it stays lowered, so that nobody takes it for a whole yes
		t.Lowered = &Lowering{To: kept[t.Adjustable.Slot], By: t.Lowered.By}
		delete(kept, t.Adjustable.Slot)
	}
	return t
}

// raisesBudget is true for a top-up or a run that was used. A conversation's budget has no end in time.
func (t *Transaction) raisesBudget() bool {
	return strings.HasPrefix(t.Binding, "spend:") && !t.ConsumedAt.IsZero()
}

func (s *State) stillSummed() (slots []string) {
	if s.raisesBudget() {
		slots = append(slots, "cost_usd")
	}
	for _, w := range s.OpenWindows() {
		slots = append(slots, w.Slot)
	}
	return slots
}

// OpenWindows returns the sums in which the transaction still counts.
func (s *State) OpenWindows() []policy.Window {
	action, ok := s.Policy.Action(s.Action)
	if !ok || s.Outcome != client.Confirmed {
		return nil
	}
	return slices.DeleteFunc(action.Windows(), func(w policy.Window) bool { return s.Now.Sub(s.EndedAt) > w.Over })
}

// EraseEntry is [State.Erased] for one of the transaction's entries.
func EraseEntry(e *event.Entry) {
	e.Question, e.Values, e.Note, e.Changes, e.Binding, e.Expected, e.CorrelationID, e.ClientContext = "", nil, "", nil, "", nil, "", ""
	e.Passkey = unsigned(e.Passkey)
}

// unsigned keeps only that a passkey signed. What it signed has a hash of the values, against which they could be guessed.
func unsigned(p *event.Passkey) *event.Passkey {
	if p == nil {
		return nil
	}
	return &event.Passkey{Grant: p.Grant}
}

// An Identity is a person with every account that they have had, other than on the web, where their id is their name.
type Identity struct {
	Person   string
	Accounts []Account
	// Until is when they were redacted. Whoever has that id later may be someone else.
	Until time.Time
}

// IDs returns the ids of the accounts.
func (who Identity) IDs() (ids []string) {
	for _, a := range who.Accounts {
		ids = append(ids, a.ID)
	}
	return ids
}

// Owns is also true for what one of the accounts did before it was enrolled.
func (who Identity) Owns(a Account) bool {
	return (a.Person == who.Person || a.Person == "") && slices.ContainsFunc(who.Accounts, a.Is)
}

func (who Identity) hide(a Account) Account {
	if who.Owns(a) {
		return Account{Channel: a.Channel, Person: a.Person}
	}
	return a
}

// hideExpected leaves a value that no account has, since none at all would admit any.
func (who Identity) hideExpected(expected map[string]string) map[string]string {
	hidden := maps.Clone(expected)
	for name, id := range expected {
		if slices.Contains(who.IDs(), id) {
			hidden[name] = "(redacted account)"
		}
	}
	return hidden
}

// EraseFrom returns a transaction without the accounts, and without their cards. It reports whether more than cards
// changed. The receipt names accounts, and so goes with them.
func (who Identity) EraseFrom(before Transaction) (t Transaction, changed bool) {
	t = before.clone()
	t.Expected, t.Approvals = who.hideExpected(t.Expected), slices.Clone(t.Approvals)
	for i, v := range t.Approvals {
		t.Approvals[i].By = who.hide(v.By)
	}
	if t.Denial != nil {
		t.Denial = new(*t.Denial)
		t.Denial.By = who.hide(t.Denial.By)
	}
	if t.Lowered != nil {
		t.Lowered = &Lowering{t.Lowered.To, who.hide(t.Lowered.By)}
	}
	if t.Glass != nil {
		t.Glass = new(*t.Glass)
		t.Glass.By = who.hide(t.Glass.By)
	}
	if !slices.Equal(t.Approvals, before.Approvals) || !reflect.DeepEqual(t.Glass, before.Glass) {
		t.Receipt = ""
	}
	if !maps.Equal(t.Expected, before.Expected) {
		t.Fingerprint = nil // against which the id could be guessed
	}
	t.Cards = slices.DeleteFunc(t.Cards, func(k *CardState) bool { return !k.Group && who.Owns(k.To) })
	for _, k := range t.Cards {
		k.Refused = slices.DeleteFunc(slices.Clone(k.Refused), func(refusal string) bool {
			return slices.ContainsFunc(who.Accounts, func(a Account) bool { return strings.HasPrefix(refusal, a.String()+" ") })
		})
	}
	return t, !reflect.DeepEqual(t.Progress, before.Progress) || !maps.Equal(t.Expected, before.Expected)
}

// EraseFromEntry is [Identity.EraseFrom] for an entry, which may be one that loaded a policy.
func (who Identity) EraseFromEntry(e *event.Entry) {
	if e.Time.After(who.Until) {
		return
	}
	a := Account{Channel: e.Channel, ID: e.Account, Person: e.Person}
	if e.Expected = who.hideExpected(e.Expected); e.Person == who.Person {
		e.Passkey = unsigned(e.Passkey)
	}
	if who.Owns(a) {
		e.Actor, e.Account, e.AccountName, e.Passkey = strings.Replace(e.Actor, a.String(), a.Channel+":", 1), "", "", nil
	}
	switch e.Event {
	case "policy_loaded":
		e.PolicyText = string(policy.RedactPerson([]byte(e.PolicyText), who.Person, who.IDs()))
	case "policy_refused", "row_rejected": // their notes quote accounts
		e.Note = policy.RedactWords(e.Note, who.IDs())
	}
}
