package teams_test

import (
	"testing"

	"assent/approval/client"
	"assent/messenger/teams/teamssim"
)

func (o *office) wantNote(id, note string) {
	o.t.Helper()
	if got := o.WantOutcome(id, client.Declined, client.Denied).Note; got == nil || *got != note {
		o.t.Fatalf("want the note %q: %v", note, o.Entries(id))
	}
}

func TestQuotingReplyFindsItsPrompt(t *testing.T) {
	t.Parallel()
	o := newOffice(t).start()
	first, prompt := o.askForNote("first-branch")
	second, _ := o.askForNote("second-branch")
	o.deliver(o.developer.Quoting(prompt, "Not today"))
	o.wantNote(first, "Not today")
	o.wantPending(second)
}

func TestAfterARestartTheReplyBoxWorksAndAQuoteIsNotGuessed(t *testing.T) {
	t.Parallel()
	o := newOffice(t).start()
	id, prompt := o.askForNote("fix")
	o.Restart()
	o.deliver(o.developer.Quoting(prompt, "Not today"))
	o.see("not clear which request")
	o.wantPending(id)
	o.deliver(o.developer.Submitting(prompt, "/web"))
	o.wantNote(id, "/web")
}

func TestOnlyAPersonsOwnWordsInTheirChatAreANote(t *testing.T) {
	t.Parallel()
	o := newOffice(t).start()
	id, _ := o.askForNote("fix")
	for _, kind := range []string{"Forward", "Reply"} {
		a := o.developer.Typing("Somebody else's words")
		a["attachments"] = []teamssim.Object{{"contentType": "text/html", "content": `<blockquote itemtype="http://schema.skype.com/` + kind + `">`}}
		o.deliver(a)
	}
	inChannel, edit := o.developer.Typing("<at>Assent</at> hello"), o.developer.Typing("An old message, corrected")
	inChannel["conversation"], edit["type"] = teamssim.Object{"id": channelID, "conversationType": "channel"}, "messageUpdate"
	o.deliver(inChannel)
	o.deliver(edit)
	o.wantPending(id)
	o.deliver(o.developer.Typing("/web is not yours"))
	o.wantNote(id, "/web is not yours")
}

func TestCommandsAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	o := newOffice(t).start()
	for typed, answer := range map[string]string{
		" /Pending\u00A0\n": "Nothing waits", "/away\u00A03d": "You are away until", "/start": "registered as", "/start e_UNKNOWN": "has expired",
	} {
		o.deliver(o.developer.Typing(typed))
		o.see(answer)
	}
}
