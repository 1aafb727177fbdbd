package main

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assent/internal/postgres/pgtest"
	"assent/messenger/slack"
	"assent/messenger/slack/slacksim"
	"assent/server"
	"assent/server/servertest"
)

const slackLinkPattern = `(http\S+/slack/link\S+)\n`

// addSlack gives later hosts a simulated workspace.
func (m *machine) addSlack() *slacksim.Server {
	sim, option := servertest.Slack(m.t)
	var cfg server.Config
	option(&cfg)
	settings := cfg.Chats["slack"].(*slack.Settings)
	m.set("SLACK_API_URL="+settings.APIURL, "SLACK_BOT_TOKEN="+settings.BotToken, "SLACK_APP_TOKEN_FILE="+m.write("app-token", settings.AppToken+"\n"))
	return sim
}

func (m *machine) get(url string) string {
	m.t.Helper()
	reply, err := http.Get(url)
	m.must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	m.must(err)
	return string(body)
}

func (m *machine) pressInSlack(sim *slacksim.Server, person *slacksim.Person, label string) {
	m.t.Helper()
	m.must(sim.Wait(m.ctx, func() bool {
		for _, message := range person.Messages() {
			if i := slices.IndexFunc(message.Buttons, func(b slacksim.Button) bool { return b.Label == label }); i >= 0 {
				person.Press(message.Conversation, message.TS, message.Buttons[i].Value)
				return true
			}
		}
		return false
	}))
}

func TestAFirstRunWithOnlySlack(t *testing.T) {
	m := newMachine(t)
	sim := m.addSlack()
	m.set("DATABASE_URL="+pgtest.URL(t), "TELEGRAM_BOT_TOKEN=")
	host := m.serve()
	owner := sim.Person(slacksim.User{ID: "U0000007", Name: "owner"})
	owner.Command(owner.ID(), regexp.MustCompile(`/assent [\w-]+`).FindString(m.get(host.stdout.await(slackLinkPattern))))
	m.pressInSlack(sim, owner, "Confirm")
	host.stdout.await(`Enrolled: \S+ is slack:U0000007`)

	asking := m.paste(host.stdout.await(askLinePattern))
	m.pressInSlack(sim, owner, "Approve")
	asking.exits(0, "Outcome: confirmed")
	host.signal(os.Interrupt).exits(0).stdout.lacks("@BotFather", "/web/signin")
	host.stderr.lacks(slacksim.BotToken, slacksim.AppToken, "start=")
}

func TestEnrolmentAndHealthFollowTheChannelsThatAreSetUp(t *testing.T) {
	m := newTeam(t)
	m.addSlack()
	m.set("DATABASE_URL="+pgtest.URL(t), "SMTP_URL=smtp://127.0.0.1:1", "ASSENT_MAIL_FROM=assent@example.com") // nothing is mailed
	host := m.serve()
	health := host.stdout.await(`serving at (\S+)\n`) + "/health/channels"
	m.assent("enroll", "newcomer", "--no-wait").exits(0, "/slack/link", "t.me/", "choose one").stdout.lacks("E-mail")
	if report := m.get(health); !strings.Contains(report, `"slack"`) || strings.Contains(report, `"email"`) {
		t.Errorf("with Slack and mail, health is %s", report)
	}
	host.signal(os.Interrupt).exits(0)

	m.set("SLACK_BOT_TOKEN=xoxb-another-token")
	m.assent("serve").exits(2, "Slack rejects").stderr.lacks("another-token")

	m.set("SLACK_BOT_TOKEN=", "SLACK_APP_TOKEN_FILE=")
	m.serve()
	m.assent("enroll", "newcomer", "--no-wait").exits(0, "t.me/").stdout.lacks("Slack", "choose one")
	if report := m.get(health); strings.Contains(report, `"slack"`) {
		t.Errorf("without Slack, health is %s", report)
	}
}
