package channeltest

import (
	"context"
	"html"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assent/messenger/slack/slacksim"
	"assent/server/servertest"
)

const slackGroup = "C0TEAM"

type slackDriver struct {
	*servertest.Host
	sim *slacksim.Server
}

func startSlack(t *testing.T, options ...servertest.Option) (*servertest.Host, driver) {
	sim, withSlack := servertest.Slack(t)
	d := slackDriver{sim: sim}
	d.group()
	for _, id := range []string{"developer", "reviewer", "manager"} {
		d.person(id)
	}
	d.Host = servertest.New(t, append(options, withSlack)...)
	return d.Host, d
}

func (d slackDriver) person(id string) person {
	p := d.sim.Person(slacksim.User{ID: "U0" + strings.ToUpper(id), Name: id})
	return slackPerson{slackChat{p.Conversation}, d, p}
}

func (d slackDriver) group() chat         { return slackChat{d.sim.Channel(slackGroup)} }
func (d slackDriver) unacknowledged() int { return d.sim.Unacknowledged() }
func (d slackDriver) limitNextSend() {
	d.sim.Fail("chat.postMessage", 1, slacksim.Fault{RetryAfter: 1})
}

func (d slackDriver) wait(ctx context.Context, done func() bool) error { return d.sim.Wait(ctx, done) }

func (d slackDriver) writes() (all []write) {
	for _, c := range d.sim.Calls("") {
		if c.Method == "chat.postMessage" || c.Method == "chat.update" {
			all = append(all, write{c.At.UnixMilli(), c.Error != ""})
		}
	}
	return all
}

func (d slackDriver) loseNextSendReply() {
	d.sim.Fail("chat.postMessage", 1, slacksim.Fault{LoseReply: true})
}

func (d slackDriver) loseAcknowledgements(lose bool) { d.sim.LoseAcknowledgements(lose) }

type slackChat struct{ conversation *slacksim.Conversation }

func (c slackChat) shut() { c.conversation.Shut() }

func (c slackChat) messages() (all []message) {
	for _, m := range slices.DeleteFunc(c.conversation.Messages(), func(m slacksim.Message) bool { return m.User != slacksim.Bot }) {
		got := message{
			ref: m.TS, inGroup: m.Conversation == slackGroup, text: m.Text, literal: strings.Join(m.Code, ""),
			live: m.Links, buttons: map[string]string{},
		}
		if m.Unfurls || strings.ContainsAny(m.Fallback, "<>") {
			got.live = append(got.live, m.Fallback)
		}
		for _, b := range m.Buttons {
			got.buttons[b.Label] = b.Value
		}
		all = append(all, got)
	}
	return all
}

type slackPerson struct {
	slackChat
	d      slackDriver
	screen *slacksim.Person
}

func (p slackPerson) command(name string)           { p.screen.Send("/assent " + name) }
func (p slackPerson) reply(to message, text string) { p.screen.Reply(to.ref, text) }

// open does what the link's page says.
func (p slackPerson) open(link string) {
	req, err := http.NewRequestWithContext(p.d.Ctx, http.MethodGet, link, nil)
	p.d.Must(err)
	resp, err := http.DefaultClient.Do(req)
	p.d.Must(err)
	page, err := io.ReadAll(resp.Body)
	p.d.Must(err)
	p.d.Must(resp.Body.Close())
	p.screen.Send(html.UnescapeString(regexp.MustCompile(`/assent [^<]+`).FindString(string(page))))
}

func (p slackPerson) press(m message, data string) func() string {
	conversation, before := p.screen.ID(), len(p.screen.Ephemeral())
	if m.inGroup {
		conversation = slackGroup
	}
	p.screen.Press(conversation, m.ref, data)
	return func() string {
		p.d.Must(p.d.sim.Wait(p.d.Ctx, func() bool { return len(p.screen.Ephemeral()) > before }))
		return p.screen.Ephemeral()[before].Text
	}
}
