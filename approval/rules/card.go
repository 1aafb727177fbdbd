package rules

import "slices"

// A CardState is what the host stores about one copy of a step's question, in one chat.
type CardState struct {
	Token string   `json:"token"`
	Step  int      `json:"step"`
	Kind  CardKind `json:"kind,omitempty"`
	// To is the account, as it was registered when the card was made.
	To        Account  `json:"to"`
	Languages []string `json:"languages"`
	// Group is set if To is not an account but a group chat, where anyone can press.
	Group bool `json:"group,omitempty"`
	// Members lists a group card's people: those of its step who have an account in its channel.
	Members []string `json:"members,omitempty"`
	// Linked is set if the account opened the step's link, and unset if the host sent the card by itself.
	Linked bool `json:"linked,omitempty"`
	// Entitled is set if the card shows every value. No other card can approve.
	Entitled bool `json:"entitled,omitempty"`
	// Ref is the channel's own record of the messages that show the card.
	Ref       string  `json:"ref,omitempty"`
	Delivered bool    `json:"delivered,omitempty"`
	Failure   Failure `json:"failure,omitempty"`
	// Refused lists the refused answers on this card that are already in the log.
	Refused []string `json:"refused,omitempty"`
}

// A CardKind says what a card is for.
type CardKind string

// The kinds. Only a StepCard takes an [Answer].
const (
	StepCard   CardKind = ""
	GlassCard  CardKind = "glass"  // lets its person break the glass
	NoticeCard CardKind = "notice" // tells its person that the glass was broken
)

// A Failure is a reason why a card did not arrive, which no retry would change.
type Failure string

// The failures.
const (
	Blocked   Failure = "blocked"  // the person has blocked the bot, or never started it
	Rejected  Failure = "rejected" // the messenger refuses the card
	noAccount Failure = "no_account"
	away      Failure = "away"
)

// underway reports whether a card that can approve has arrived, or is still being sent.
func (k *CardState) underway() bool { return k.Entitled && k.Failure == "" }

// Card returns the card with this token, or nil.
func (t *Transaction) Card(token string) *CardState {
	return t.findCard(func(k *CardState) bool { return k.Token == token })
}

func (t *Transaction) findCard(match func(*CardState) bool) *CardState {
	if i := slices.IndexFunc(t.Cards, match); i >= 0 {
		return t.Cards[i]
	}
	return nil
}

// cardsByPerson returns the current step's cards through which each person can answer. A notification that
// failed leaves its person no worse off than one who has only the inbox.
func (t *Transaction) cardsByPerson() map[string][]*CardState {
	byPerson := map[string][]*CardState{}
	for _, k := range t.Cards {
		if k.Kind != StepCard || k.Step != t.Step || !k.Entitled || k.To.Channel == Push && k.Failure != "" {
			continue
		}
		byPerson[k.To.Person] = append(byPerson[k.To.Person], k)
		for _, member := range k.Members {
			byPerson[member] = append(byPerson[member], k)
		}
	}
	return byPerson
}

// failureOf says why none of a person's cards of the current step is on its way. It is empty if one is,
// or if they need none.
func (t *Transaction) failureOf(person string, cards []*CardState) Failure {
	switch {
	case t.isAway(person):
		return away
	case slices.ContainsFunc(cards, (*CardState).underway), len(cards) == 0 && t.hasInbox(person):
		return ""
	case len(cards) == 0:
		return noAccount
	default:
		return cards[0].Failure
	}
}

// Answerable reports whether a card should have buttons, given its account as that is registered now.
func (s *State) Answerable(k *CardState, a Account) bool {
	if k.Kind == GlassCard {
		return s.MayBreakGlass(a)
	}
	return s.answerable(k, a, s.Entitled) && (k.Group || !s.NeededLater(a))
}

func (t *Transaction) answerable(k *CardState, a Account, entitled func(Account) bool) bool {
	if k.Group {
		return t.Pending() && k.Step == t.Step
	}
	earlier, approved := t.approvalBy(a)
	return k.Kind == StepCard && t.Pending() && k.Step == t.Step && (!approved || earlier.Step != k.Step) && k.Entitled == entitled(a)
}

// DirectCard returns the card in an account's own chat on which it can approve now, or nil.
func (s *State) DirectCard(a Account) *CardState {
	return s.findCard(func(k *CardState) bool { return k.Kind == StepCard && k.To.Is(a) && k.Entitled && s.Answerable(k, a) })
}

// GroupCard returns a copy of a group's card in an account's language, or nil unless the step waits for that account.
func (s *State) GroupCard(a Account) *CardState {
	k := s.findCard(func(k *CardState) bool { return k.Group && s.Answerable(k, a) })
	if _, approved := s.approvalBy(a); k == nil || approved || !s.Entitled(a) || s.NeededLater(a) {
		return nil
	}
	translated := *k
	translated.Languages = s.Languages(a)
	return &translated
}

// Languages returns the languages in which to word an account's card, best first.
func (s *State) Languages(a Account) []string {
	person, _ := s.Policy.Person(a.Person)
	return slices.DeleteFunc([]string{person.Language, a.Language, s.Locale}, func(l string) bool { return l == "" })
}

// edit notes that a card must be saved.
func (c *change) edit(k *CardState) {
	if !c.changed[k] {
		c.changed[k], c.Changed = true, append(c.Changed, k)
	}
}

// draw has a card sent or redrawn, if it is in a chat.
func (c *change) draw(k *CardState, tapped string) {
	switch i, queued := c.drawn[k]; {
	case !k.To.InChat():
	case !queued:
		c.drawn[k], c.Draw = len(c.Draw), append(c.Draw, Drawing{k, tapped})
	case tapped != "":
		c.Draw[i].Tapped = tapped
	}
}

func (c *change) redrawAll() {
	for _, k := range c.Cards {
		if k.Failure == "" || k.Delivered {
			c.draw(k, "")
		}
	}
}
