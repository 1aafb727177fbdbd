package rules

import (
	"crypto/rand"
	"errors"
	"slices"
)

// ErrNotAsked means that an account that asks for a card gets none.
var ErrNotAsked = errors.New("the transaction has no card for this account")

// maxLinkedCards limits how many cards one transaction's links show to accounts that it does not name.
const maxLinkedCards = 50

// LinkOpened is an account opening the current step's link. It decides nothing, and a repeat sends no further card.
type LinkOpened struct{ By Account }

func (e LinkOpened) apply(c *change) error {
	if !c.Pending() {
		return ErrNotAsked
	}
	linked := slices.DeleteFunc(slices.Clone(c.Cards), func(k *CardState) bool { return !k.Linked })
	entitled := c.Entitled(e.By)
	named := entitled && (!c.Current().Anyone || len(c.Expected) > 0)
	if !slices.Contains(c.Channels, e.By.Channel) || !named && len(linked) >= maxLinkedCards {
		return ErrNotAsked
	}
	c.sendUnlessAmong(c.Cards, e.By, entitled, true)
	return nil
}

// CopyWanted is an account asking for its own copy of a group's card, whose step waits for it.
type CopyWanted struct {
	Token string
	By    Account
}

func (e CopyWanted) apply(c *change) error {
	if k := c.Card(e.Token); !k.Group || k.Step != c.Step || c.GroupCard(e.By) == nil {
		return ErrNotAsked
	}
	c.sendUnlessAmong(c.Cards, e.By, true, false)
	return nil
}

// Reachable is an account that has written to the bot, and so can now be sent a card that waits for it.
type Reachable struct{ Account Account }

func (e Reachable) apply(c *change) error {
	if c.Pending() && c.Entitled(e.Account) && !c.NeededLater(e.Account) && !c.isAway(e.Account.Person) {
		c.sendTo(e.Account)
	}
	if g := c.Glass; g != nil && g.ReviewedBy == "" && slices.Contains(g.Told, e.Account.Person) {
		c.sendOnce(NoticeCard, e.Account)
	}
	return nil
}

// sendDue sends cards to the people and groups whose turn has come, and logs who is away or has no account.
func (c *change) sendDue() error {
	if !c.Pending() || len(c.toAsk)+len(c.toPost) == 0 {
		return nil
	}
	if err := c.requireAccounts(c.toAsk); err != nil {
		return err
	}
	connected := func(channel string) bool {
		return channel == Push || slices.Contains(c.Channels, channel) && slices.Contains(c.Connected, channel)
	}
	for _, chat := range c.toPost {
		if to := (Account{Channel: chat.Channel, ID: chat.ID}); connected(to.Channel) {
			c.sendNew(&CardState{To: to, Group: true, Entitled: true})
		}
	}
	var accounts []Account
	entitled := c.entitlement()
	for _, person := range c.toAsk {
		if until := c.Absences[person]; until.After(c.Now) {
			c.beginAbsence(person, until)
			continue
		}
		usable := slices.DeleteFunc(slices.Clone(c.Accounts[person]), func(a Account) bool { return !connected(a.Channel) || !entitled(a) })
		if accounts = append(accounts, usable...); len(usable) == 0 && !c.hasInbox(person) {
			c.recordFailure(c.Step, Account{Person: person}, noAccount)
		}
	}
	c.sendTo(accounts...)
	c.toAsk, c.toPost = nil, nil
	return nil
}

// sendTo puts the current step before entitled accounts: in their channel's group, or directly, or both.
func (c *change) sendTo(accounts ...Account) {
	byAccount := map[string][]*CardState{}
	for _, k := range c.Cards {
		if k.Group && k.Step == c.Step {
			c.addMembers(k, accounts)
		}
		byAccount[k.To.String()] = append(byAccount[k.To.String()], k)
	}
	if c.groupsOnly() {
		return
	}
	for _, a := range accounts {
		c.sendUnlessAmong(byAccount[a.String()], a, true, false)
	}
}

func (c *change) addMembers(group *CardState, accounts []Account) {
	members := setOf(group.Members)
	for _, a := range accounts {
		if a.Channel == group.To.Channel && !members[a.Person] {
			members[a.Person], group.Members = true, append(group.Members, a.Person)
			c.edit(group)
		}
	}
}

// groupsOnly is false if the step's groups cannot be posted to, so that its people can still be asked.
func (t *Transaction) groupsOnly() bool {
	return t.Current().GroupsOnly && t.findCard(func(k *CardState) bool { return k.Group && k.Step == t.Step && k.Failure == "" }) != nil
}

// sendUnlessAmong sends an account the current step's card, unless it is among cards and has not failed.
// A card that is asked for through the link is a second one, because the first may be far up the chat.
func (c *change) sendUnlessAmong(cards []*CardState, a Account, entitled, linked bool) {
	i := slices.IndexFunc(cards, func(k *CardState) bool {
		return k.Kind == StepCard && k.Step == c.Step && k.To.Is(a) && k.To.Person == a.Person && k.Entitled == entitled && (k.Linked || !linked || k.Failure != "")
	})
	if i < 0 {
		c.sendNew(&CardState{To: a, Linked: linked, Entitled: entitled})
	} else if k := cards[i]; k.Failure != "" {
		k.Failure, k.Linked = "", k.Linked || linked
		c.send(k)
	}
}

func (c *change) sendNew(k *CardState) {
	k.Token, k.Step, k.Languages = rand.Text(), c.Step, c.Languages(k.To)
	c.Cards = append(c.Cards, k)
	c.send(k)
}

func (c *change) send(k *CardState) {
	c.edit(k)
	c.draw(k, "")
	if k.To.onlyNotifies() {
		c.Notify = append(c.Notify, k)
	}
}
