package messenger

import (
	"context"
	"errors"
	"strings"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

// A button's data is one of these, a colon and a token. Buttons outlive versions: keep the letters.
const (
	approveButton = "a"
	grantButton   = "g"
	denyButton    = "d"
	noteButton    = "n"
	showButton    = "s"
	revokeButton  = "v"
	enrolButton   = "e"

	lessButton   = "m"
	amountButton = "c" // the token is followed by a colon and the amount

	showGlassButton = "k" // with a transaction's id for its token
	glassButton     = "b"
	reasonButton    = "x" // the token is followed by a colon and the reason's hash
	reviewButton    = "w"

	loginButton       = "l"
	refuseLoginButton = "r"
)

func button(caption, kind, token string) Button {
	return Button{Label: caption, Data: kind + ":" + token}
}

// A Press is a tap on a [Button].
type Press struct {
	// From and Chat are as the messenger reports them. A direct chat has its account's id; any other
	// chat counts as a group.
	From identity.Account
	Chat string
	// Ref names the message that was tapped.
	Ref string
	// Data comes from the person's app, which can send anything.
	Data string
}

// Press acts on a tap, and returns a line of at most 200 UTF-16 units to show the person briefly. In a
// group, nobody else may see that line.
func (m *Messenger) Press(ctx context.Context, p Press) (toast string, err error) {
	toast, err = m.route(ctx, p)
	if errors.Is(err, approval.ErrNoCard) {
		return wordsIn(p.From.Language).unknownButton, nil
	}
	return plain(toast).clip(Limits{Size: 200, Spans: 2}).String(), err
}

func (m *Messenger) route(ctx context.Context, p Press) (string, error) {
	switch kind, token, _ := strings.Cut(p.Data, ":"); {
	case kind == approveButton, kind == grantButton, kind == denyButton:
		a := rules.Answer{Token: token, From: p.From, Chat: p.Chat, Tapped: p.Ref, Approve: kind != denyButton, Grant: kind == grantButton}
		if p.inGroup() {
			return m.answerInGroup(ctx, a)
		}
		return m.answer(ctx, a)
	case kind == noteButton:
		return m.askForText(ctx, p, token, wantsNote)
	case kind == lessButton:
		return m.askForText(ctx, p, token, wantsAmount)
	case p.inGroup(): // no other button is ever shown there
		return "", approval.ErrNoCard
	default:
		return m.routeDirect(ctx, p, kind, token)
	}
}

func (m *Messenger) routeDirect(ctx context.Context, p Press, kind, token string) (string, error) {
	switch kind {
	case showButton:
		return m.showAgain(ctx, p, token)
	case revokeButton:
		return m.revoke(ctx, p, token)
	case enrolButton:
		return m.enrol(ctx, p, token)
	case loginButton, refuseLoginButton:
		return m.answerLogin(ctx, p, token, kind == loginButton)
	case amountButton:
		return m.approveLess(ctx, p, token)
	case showGlassButton:
		return m.showGlassCard(ctx, p, token)
	case glassButton:
		return m.askForReason(ctx, p, token)
	case reasonButton:
		return m.breakGlass(ctx, p, token)
	case reviewButton:
		return m.reviewGlass(ctx, p, token)
	}
	return "", approval.ErrNoCard
}
