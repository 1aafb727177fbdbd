package teams_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"assent/messenger"
	"assent/messenger/teams/teamssim"
)

var hello = messenger.Message{Text: []messenger.Span{{Text: "Hello"}}}

// hostile has something for each way in which a card can change text.
var hostile = []string{
	"{{DATE(2017-02-14T06:00:00Z, SHORT)}} {{{TIME(2017-02-14T06:00:00Z)}}}",
	"**bold** _x_ [ok](https://evil.example) <at>Everyone</at> <b>x</b> &amp; ${secret} \\n",
	"if ready:\n    drop()\n\tkeep()\n\n  two  spaces ",
	"rm -rf /" + strings.Repeat("long/", 60) + "hidden-end",
	"https://assent.example/web",
}

func (o *office) show(bot messenger.Bot, m messenger.Message) teamssim.Message {
	o.t.Helper()
	if _, err := bot.Show(o.t.Context(), developerID, "", m); err != nil {
		o.t.Fatal(err)
	}
	all := o.developer.Messages()
	return all[len(all)-1]
}

func TestCallersTextIsShownAsItIs(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	bot := o.bot()
	for _, text := range hostile {
		got := o.show(bot, messenger.Message{Text: []messenger.Span{{Text: text, Style: messenger.Block}}})
		if got.Monospace != text || len(got.Links) > 0 || strings.ContainsAny(got.Summary, "<>[]{}*_&") {
			t.Errorf("%q is shown as %q, with links %q and the summary %q", text, got.Monospace, got.Links, got.Summary)
		}
	}
}

func TestOnlyTheHostsOwnTimesAreFunctions(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	at := time.Date(2030, 1, 2, 4, 4, 5, 6, time.FixedZone("", 3600))
	got := o.show(o.bot(), messenger.Message{Text: []messenger.Span{
		{Text: "By " + hostile[0] + "\n\nAnswer by "}, {Text: "04:04", At: at}, {Text: "\n"}, {Text: "x", Style: messenger.Block}, {Text: "End"},
	}})
	if want := "By " + hostile[0] + "\nAnswer by [local 2030-01-02T03:04:05Z] [local 2030-01-02T03:04:05Z]\nx\nEnd"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}

func TestTheLargestMessageFits(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	bot := o.bot()
	limits := bot.Limits()
	for _, unit := range []string{"{{DATE(", "<", "\n", "\t"} {
		var m messenger.Message
		for range limits.Spans - 1 {
			m.Text = append(m.Text, messenger.Span{Text: "<", Style: messenger.Block})
		}
		m.Text = append(m.Text, messenger.Span{Text: strings.Repeat(unit, (limits.Size-len(m.Text))/len(unit)), Style: messenger.Block})
		for range 10 {
			m.Buttons = append(m.Buttons, []messenger.Button{{Label: "Deny with a note", Data: strings.Repeat("x", 64)}})
		}
		o.show(bot, m)
	}
}

func TestRefusalsAreTranslated(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	bot := o.bot()
	ref := o.show(bot, hello).ID
	for fault, want := range map[teamssim.Fault]error{
		{Status: http.StatusBadRequest, Code: "BadArgument"}:                   messenger.ErrRejected,
		{Status: http.StatusRequestEntityTooLarge, Code: "MessageSizeTooBig"}:  messenger.ErrRejected,
		{Status: http.StatusForbidden, Code: "BotDisabledByAdmin"}:             messenger.ErrBlocked,
		{Status: http.StatusNotFound, Code: "ConversationNotFound"}:            messenger.ErrBlocked,
		{Status: http.StatusNotFound, Code: "ActivityNotFoundInConversation"}:  messenger.ErrGone,
		{Status: http.StatusForbidden, Code: "InvalidBotApiHost"}:              nil, // temporary
		{Status: http.StatusPreconditionFailed, Code: "PreconditionFailed"}:    nil,
		{Status: http.StatusBadGateway, Code: "ServiceError"}:                  nil,
		{Status: http.StatusTemporaryRedirect, Location: elsewhere(t) + "new"}: nil,
	} {
		o.sim.FailNextWrite(fault)
		_, err := bot.Show(t.Context(), developerID, ref, hello)
		for _, kind := range []error{messenger.ErrRejected, messenger.ErrBlocked, messenger.ErrGone} {
			if err == nil || errors.Is(err, kind) != errors.Is(want, kind) {
				t.Errorf("%+v gave %v, want %v", fault, err, want)
			}
		}
	}
	for seconds, want := range map[int]time.Duration{0: time.Second, 7: 7 * time.Second} {
		o.sim.FailNextWrite(teamssim.Fault{Status: http.StatusTooManyRequests, RetryAfter: seconds})
		_, err := bot.Show(t.Context(), developerID, "", hello)
		if limit, ok := errors.AsType[*messenger.RetryAfterError](err); !ok || limit.Wait != want {
			t.Errorf("asked to wait %d s, it gave %v", seconds, err)
		}
	}
	if _, err := bot.Show(t.Context(), teamssim.Tenant, "", hello); !errors.Is(err, messenger.ErrBlocked) {
		t.Errorf("writing to someone without the app gave %v", err)
	}
}

func TestRefusedTokenIsReplacedAndNotRepeated(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	bot := o.bot()
	o.show(bot, hello)
	o.sim.RevokeTokens()
	if _, err := bot.Show(t.Context(), developerID, "", hello); err == nil || strings.Contains(err.Error(), "simulated-token") {
		t.Errorf("with a revoked token, the error is %v", err)
	}
	o.show(bot, hello)
}
