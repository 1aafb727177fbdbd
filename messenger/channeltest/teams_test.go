package channeltest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"assent/messenger/teams"
	"assent/messenger/teams/teamssim"
	"assent/server"
	"assent/server/servertest"
)

const teamsGroup = "19:team@thread.tacv2"

// teamsPeople are in the order of their ids.
var teamsPeople = []string{"developer", "reviewer", "manager", "newcomer", "stranger"}

type teamsDriver struct {
	*servertest.Host
	sim *teamssim.Server
}

func startTeams(t *testing.T, options ...servertest.Option) (*servertest.Host, driver) {
	sim := teamssim.Start()
	t.Cleanup(sim.Close)
	d := teamsDriver{sim: sim}
	d.group()
	for _, id := range teamsPeople {
		d.person(id)
	}
	d.Host = servertest.New(t, append(options, func(c *server.Config) {
		c.Chats = maps.Clone(c.Chats)
		c.Chats["teams"] = &teams.Settings{
			AppID: teamssim.AppID, AppSecret: teamssim.AppSecret, TenantID: teamssim.Tenant,
			ServiceURL: sim.ServiceURL, LoginURL: sim.LoginURL, MetadataURL: sim.MetadataURL,
		}
	})...)
	sim.SetEndpoint(d.URL + "/teams/messages")
	return d.Host, d
}

func (d teamsDriver) person(id string) person {
	p := d.sim.Person(fmt.Sprintf("00000000-0000-4000-a000-%012d", 1001+slices.Index(teamsPeople, id)), id)
	return teamsPerson{teamsChat{p.Conversation}, d, p}
}

func (d teamsDriver) group() chat                    { return teamsChat{d.sim.Channel(teamsGroup)} }
func (d teamsDriver) unacknowledged() int            { return d.sim.Unacknowledged() }
func (d teamsDriver) loseAcknowledgements(lose bool) { d.sim.LoseAcknowledgements(lose) }

func (d teamsDriver) wait(ctx context.Context, done func() bool) error { return d.sim.Wait(ctx, done) }

func (d teamsDriver) limitNextSend() {
	d.sim.FailNextWrite(teamssim.Fault{Status: http.StatusTooManyRequests, Code: "Throttled", RetryAfter: 1})
}

func (d teamsDriver) loseNextSendReply() {
	d.sim.FailNextWrite(teamssim.Fault{Status: http.StatusGatewayTimeout, Late: true})
}

func (d teamsDriver) writes() (all []write) {
	for _, c := range d.sim.Calls() {
		if strings.Contains(c.Path, "/activities") {
			all = append(all, write{c.At.UnixMilli(), c.Status >= http.StatusBadRequest})
		}
	}
	return all
}

type teamsChat struct{ conversation *teamssim.Conversation }

func (c teamsChat) shut() { c.conversation.Shut() }

func (c teamsChat) messages() (all []message) {
	for _, m := range c.conversation.Messages() {
		got := message{ref: m.ID, inGroup: m.Conversation.ID == teamsGroup, text: m.Text, literal: m.Monospace, live: m.Links, buttons: map[string]string{}}
		if strings.ContainsAny(m.Summary, "<>[]*`@") {
			got.live = append(got.live, m.Summary)
		}
		for _, b := range m.Buttons {
			if m.Input == "" { // a reply box's button is part of the box
				got.buttons[b.Title] = b.Data["button"]
			}
		}
		all = append(all, got)
	}
	return all
}

type teamsPerson struct {
	teamsChat
	d      teamsDriver
	screen *teamssim.Person
}

func (p teamsPerson) deliver(activity teamssim.Object) string {
	toast, err := p.d.sim.Deliver(activity)
	p.d.Must(err)
	return toast
}

// find returns the simulator's copy of m.
func (p teamsPerson) find(m message) teamssim.Message {
	all := slices.Concat(p.screen.Messages(), p.d.sim.Channel(teamsGroup).Messages())
	return all[slices.IndexFunc(all, func(c teamssim.Message) bool { return c.ID == m.ref })]
}

func (p teamsPerson) command(name string)           { p.deliver(p.screen.Typing("/" + name)) }
func (p teamsPerson) reply(to message, text string) { p.deliver(p.screen.Submitting(p.find(to), text)) }

func (p teamsPerson) open(link string) {
	activity, err := p.screen.Opening(link)
	p.d.Must(err)
	p.deliver(activity)
}

func (p teamsPerson) press(m message, data string) func() string {
	toast := p.deliver(p.screen.Pressing(p.find(m), map[string]string{"button": data}))
	return func() string { return toast }
}
