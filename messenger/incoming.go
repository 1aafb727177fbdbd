package messenger

import (
	"context"
	"errors"
	"strings"
	"time"

	"assent/approval"
	"assent/approval/identity"
)

// An Incoming is a message that a person wrote to the bot, in their direct chat. A channel must not
// pass on what was forwarded: those are somebody else's words.
type Incoming struct {
	From identity.Account
	// Ref names the message.
	Ref string
	// Quoted is the whole text of the message that it replies to, if any.
	Quoted string
	// Command is the name of a command, such as "pending", if the message is one.
	Command string
	// Text is what follows the name of a command, or else the whole message. It is empty for a picture or a recording.
	Text string
}

// Read acts on a message. The only message that can answer a request is a note that the bot asked
// for, and that always denies: a lower amount, or a reason to break the glass, comes back on a button.
func (m *Messenger) Read(ctx context.Context, in Incoming) (err error) {
	if in.From, err = m.approvals.People.Reached(ctx, in.From); err != nil {
		return err
	}
	w, name, err := m.wordsFor(ctx, in.From)
	if err != nil {
		return err
	}
	var taken bool
	if in.Command == "" {
		taken, err = m.takeReply(ctx, in, w)
	} else {
		err = m.closePrompts(ctx, in, prompt{})
	}
	switch {
	case taken || err != nil:
		return err
	case in.Command == "pending":
		return m.listPending(ctx, in.From, w)
	case in.From.Person == "":
		return m.say(ctx, in.From, fill(w.stranger, value(in.From.ID)))
	}
	return m.runCommand(ctx, in, w, name)
}

// runCommand is for a registered account. It answers anything else with help.
func (m *Messenger) runCommand(ctx context.Context, in Incoming, w *words, name string) error {
	switch in.Command {
	case "grants":
		return m.listGrants(ctx, in.From, w, "")
	case "web":
		return m.enqueue(ctx, signIn{To: in.From, Until: time.Now().Add(replyLife)})
	case "away":
		return m.goAway(ctx, in, w)
	case "back":
		return m.comeBack(ctx, in.From, w)
	case "breakglass":
		return m.listBreakable(ctx, in.From, w)
	}
	p, err := m.approvals.Policies.InForce(ctx)
	if err != nil {
		return err
	}
	help := paragraphs(fill(w.welcome, strong(name).clip(nameRoom)), plain(w.help))
	if p.MaxAway() > 0 {
		help = paragraphs(help, plain(w.awayHelp))
	}
	if p.MayBreakGlass(in.From.Person) {
		help = paragraphs(help, plain(w.glassHelp))
	}
	return m.say(ctx, in.From, help)
}

// TakesArgument reports whether text can follow a command's name. Any other command must stand alone in its
// message, because a note may well begin with a path.
func TakesArgument(command string) bool { return strings.EqualFold(command, "away") }

// Open shows an account what is behind a link's token: a card, an enrolment or a login. It decides nothing.
func (m *Messenger) Open(ctx context.Context, from identity.Account, token string) error {
	var err error
	switch {
	case strings.HasPrefix(token, identity.EnrolPrefix):
		err = m.offerEnrolment(ctx, from, token)
	case strings.HasPrefix(token, identity.LoginPrefix):
		err = m.offerLogin(ctx, from, token)
	default:
		err = m.approvals.People.Open(ctx, token, from)
	}
	dead := errors.Is(err, approval.ErrNoLink) || errors.Is(err, identity.ErrNoChallenge)
	if err != nil && !dead {
		return err
	}
	if from, err = m.approvals.People.Reached(ctx, from); err != nil || !dead {
		return err
	}
	w, _, err := m.wordsFor(ctx, from)
	if err != nil {
		return err
	}
	return m.say(ctx, from, plain(w.deadLink))
}
