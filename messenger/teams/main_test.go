package teams_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/messenger"
	"assent/messenger/teams"
	"assent/messenger/teams/teamssim"
	"assent/server"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	developerID  = "0000de7e-0000-4000-a000-000000001001"
	channelID    = "19:team@thread.tacv2"
	officePolicy = `
people:
  developer: {teams: ` + developerID + `}
away: {max: 30d}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [push, release]}
actions:
  push:
    slots:
      branch: {type: string, required: true}
      command: {type: text, max_length: 16000}
    wordings: {en: ["Push {branch}?"]}
    grant: {for: 30m, scope: [branch]}
    steps:
      - {name: developer, approvers: [requester]}
  release:
    wordings: {en: ["Release?"]}
    steps:
      - {name: team, approvers: [requester], post_to: {teams: "` + channelID + `", only: true}}
`
)

// An office is a simulated organisation, with one person in it.
type office struct {
	*servertest.Host // nil until started
	t                *testing.T
	sim              *teamssim.Server
	settings         *teams.Settings
	developer        *teamssim.Person
}

func newOffice(t *testing.T) *office {
	sim := teamssim.Start()
	t.Cleanup(sim.Close)
	return &office{t: t, sim: sim, developer: sim.Person(developerID, "developer"), settings: &teams.Settings{
		AppID: teamssim.AppID, AppSecret: teamssim.AppSecret, TenantID: teamssim.Tenant,
		ServiceURL: sim.ServiceURL, LoginURL: sim.LoginURL, MetadataURL: sim.MetadataURL,
	}}
}

// start runs a host whose only channel is Teams.
func (o *office) start() *office {
	o.Host = servertest.New(o.t, servertest.WithPolicy(officePolicy), func(c *server.Config) {
		c.Chats = map[string]messenger.Settings{teams.Descriptor.Name: o.settings}
	})
	o.sim.SetEndpoint(o.URL + "/teams/messages")
	o.t.Cleanup(func() {
		if log := o.Log(); strings.Contains(log, teamssim.AppSecret) || strings.Contains(log, "simulated-token") || strings.Contains(log, "eyJ") {
			o.t.Error("the log contains a secret or a token")
		}
	})
	return o
}

// bot returns one with no host, which can only send.
func (o *office) bot() messenger.Bot {
	o.t.Helper()
	bot, err := o.settings.NewBot(messenger.Deps{PublicURL: "https://assent.example"})
	if err != nil {
		o.t.Fatal(err)
	}
	return bot
}

// see waits for the developer to have a message with text, and returns the newest.
func (o *office) see(text string) (found teamssim.Message) {
	o.t.Helper()
	err := o.sim.Wait(o.Ctx, func() bool {
		for _, found = range slices.Backward(o.developer.Messages()) {
			if strings.Contains(found.Text, text) {
				return true
			}
		}
		return false
	})
	if err != nil {
		o.t.Fatalf("no message has %q; the newest is %q", text, found.Text)
	}
	return found
}

func (o *office) deliver(activity teamssim.Object) (toast string) {
	o.t.Helper()
	toast, err := o.sim.Deliver(activity)
	o.Must(err)
	return toast
}

func (o *office) pressing(m teamssim.Message, title string) teamssim.Object {
	return o.developer.Pressing(m, m.Buttons[slices.IndexFunc(m.Buttons, func(b teamssim.Button) bool { return b.Title == title })].Data)
}

// askForNote starts a request, and presses "Deny with a note" on it.
func (o *office) askForNote(branch string) (id string, prompt teamssim.Message) {
	id = o.AskToPush(branch)
	o.deliver(o.pressing(o.see(branch), "Deny with a note"))
	o.Must(o.sim.Wait(o.Ctx, func() bool {
		all := o.developer.Messages()
		prompt = all[len(all)-1]
		return prompt.Input != "" && strings.Contains(prompt.Text, branch)
	}))
	return id, prompt
}

func (o *office) wantPending(id string) {
	o.t.Helper()
	if got := o.Result(id).Outcome; got != client.Pending {
		o.t.Fatalf("the request is %s; events: %v", got, o.Events(id))
	}
}
