package messenger

import (
	"context"
	"strings"

	"assent/approval/client"
	"assent/approval/identity"
)

// words contains everything that the bot says in one language. Each "{}" takes a value; see [fill].
type words struct {
	approve, deny, denyWithNote, register, show string

	part, continued, sum, requester, requesterOn, client, step, stepFor, quorum, approvedSoFar, deadline string
	notYours, notYoursDeclines, moved, redacted                                                          string

	confirmed, deniedBy, note, declined, expired, failed, waitingForOthers, closed string
	reasons                                                                        map[client.Reason]string

	youApproved, youDenied, repeated, tooLate, stepOver, neededLater, wrongAccount, wrongAccountDeclined, unknownButton string

	prompts                            map[wanted]promptWords
	request, whichRequest, noteNotText string

	welcome, stranger, help, deadLink, openAgain, nothingWaits, waiting, andMore, pendingCommand, helpCommand string

	offer, enrolled, accountTaken, announcement string

	loginOffer, loginReplaces, loginWarning, refuse, loggedIn, loginRefused, mayNotLogIn string

	signIn, webCommand string

	noteIsShared, reminder, escalated string

	approveFor, hours, minutes, seconds, grantCovers, grantCoversSame, grantNeedsAll string
	grantedUntil, grantedFor, grantWaits, grantMissed                                string

	noGrants, liveGrants, grantBy, moreGrants, revoke, revoked, noSuchGrant, grantsCommand string

	approveLess, amountBelow, amountFrom, confirmAmount, approveAmount, youApprovedLess, lowered string

	isAway, youAreAway, youAreBack, awayUsage, awayOff, awayHelp, awayCommand, backCommand string

	breakGlass, glassOffer, confirmGlass, confirmNow, badReason, youBrokeGlass, glassBroken, glassAlert, reason     string
	markReviewed, reviewed, reviewedBy, notReviewed, breakable, andOlder, nothingBreakable, glassHelp, glassCommand string
}

// promptWords ask for one kind of text. The last three are toasts: for a press in a direct chat, for one in a
// group, and for one in a group by someone whom the bot cannot write to.
type promptWords struct{ ask, toast, inDirect, unreachable string }

// wordsIn returns the words of the first of the BCP 47 languages that the bot speaks, else English.
func wordsIn(languages ...string) *words {
	for _, tag := range languages {
		base, _, _ := strings.Cut(strings.ReplaceAll(tag, "_", "-"), "-")
		if w, ok := spoken[strings.ToLower(base)]; ok {
			return w
		}
	}
	return &english
}

var spoken = map[string]*words{"en": &english, "ru": &russian}

// wordsFor uses the person's language in the policy, or else the one that their messenger reports.
func (m *Messenger) wordsFor(ctx context.Context, a identity.Account) (w *words, name string, err error) {
	p, err := m.approvals.Policies.InForce(ctx)
	if err != nil {
		return nil, "", err
	}
	person, _ := p.Person(a.Person)
	return wordsIn(person.Language, a.Language), nameOf(person), nil
}

// A MenuItem is an entry of the bot's menu.
type MenuItem struct {
	Name        string
	Description string
}

// Menus returns the bot's commands by language; "" is for all other languages.
func Menus() map[string][]MenuItem {
	menus := map[string][]MenuItem{"": english.menu()}
	for language, w := range spoken {
		menus[language] = w.menu()
	}
	return menus
}

func (w *words) menu() []MenuItem {
	return []MenuItem{
		{"pending", w.pendingCommand}, {"grants", w.grantsCommand}, {"away", w.awayCommand}, {"back", w.backCommand},
		{"breakglass", w.glassCommand}, {"web", w.webCommand}, {"help", w.helpCommand},
	}
}
