//go:build agents

package agenttest

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"assent/approval/policy"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

// A team is a host with the starter policy, a developer who owns the laptop, and a manager.
type team struct {
	*servertest.Host
	developer, manager *servertest.Phone
}

var (
	developer = telegramsim.User{ID: 2001, Name: "developer", Language: "en"}
	manager   = telegramsim.User{ID: 2002, Name: "manager", Language: "en"}
)

// newTeam returns a team whose people the bot may write to.
func newTeam(t *testing.T) team {
	t.Helper()
	people := newTeamOfStrangers(t)
	people.developer.StartedEarlier()
	people.manager.StartedEarlier()
	return people
}

// newTeamOfStrangers returns a team whose people have never started the bot.
func newTeamOfStrangers(t *testing.T) team {
	t.Helper()
	h := servertest.New(t, servertest.WithPolicy(teamPolicy(t)))
	return team{h, h.PhoneOf(developer), h.PhoneOf(manager)}
}

// teamPolicy is the starter, with accounts, a secret, and a manager's step for costly runs.
func teamPolicy(t *testing.T) string {
	t.Helper()
	text := string(policy.Starter("developer"))
	for old, edited := range map[string]string{
		"  developer: {}\n":        fmt.Sprintf("  developer: {telegram: %d}\n  manager: {telegram: %d}\n", developer.ID, manager.ID),
		"  cli:\n":                 "  cli:\n    secret_env: CLI_SECRET\n",
		"#      - name: manager\n": "      - {name: manager, approvers: [manager], when: {cost_usd: {at_least: 100}}}\n",
	} {
		if strings.Count(text, old) != 1 {
			t.Fatalf("the starter policy no longer has %q exactly once", old)
		}
		text = strings.Replace(text, old, edited, 1)
	}
	return text
}

// join gives a laptop the team's credential through its environment, so nobody has to start the bot.
func (l *laptop) join(people team) {
	l.env = append(l.env, "ASSENT_URL="+people.URL, "ASSENT_CLIENT_ID=cli", "ASSENT_CLIENT_SECRET="+servertest.Secret)
}

// logIn runs `assent login`, and has the developer confirm the link that it prints.
func (l *laptop) logIn(people team) {
	l.t.Helper()
	cmd := l.command(people.Ctx, "assent", "login", "--no-qr", people.URL)
	stderr, err := cmd.StderrPipe()
	must(l.t, err)
	must(l.t, cmd.Start())
	var printed []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		printed = append(printed, line)
		if strings.HasPrefix(line, "https://t.me/") {
			people.developer.Scan(line).Tap("Confirm")
		}
	}
	if err := cmd.Wait(); err != nil {
		l.t.Fatalf("assent login: %v\n%s", err, strings.Join(printed, "\n"))
	}
}

// gated returns a laptop of the team's with the gate installed.
func (people team) gated(t *testing.T, a agent) *laptop {
	t.Helper()
	l := newLaptop(t, a)
	l.join(people)
	l.run("assent", "gate", "install", a.harness)
	return l
}

// card waits for a phone's next card, but no longer than the agent runs.
func (people team) card(s *session, phone *servertest.Phone) servertest.Card {
	s.t.Helper()
	whole := people.Ctx
	ctx, cancel := context.WithCancel(whole)
	defer cancel()
	defer context.AfterFunc(s.ended, cancel)()
	people.Ctx = ctx
	defer func() { people.Ctx = whole }()
	return phone.NextCard()
}

// deny answers one of the developer's cards with a note.
func (people team) deny(card servertest.Card, note string) {
	card.Tap("Deny with a note")
	question := people.developer.WaitFor("the question for a note", func(m telegramsim.Message) bool { return m.WantsReply })
	people.developer.Reply(question, note)
}

// transaction returns the id of the only transaction that there is.
func (people team) transaction(t *testing.T) string {
	t.Helper()
	var ids []string
	for _, e := range people.Entries("") {
		if e.Event == "created" {
			ids = append(ids, e.Transaction)
		}
	}
	if len(ids) != 1 {
		t.Fatalf("the host has %d transactions, want 1", len(ids))
	}
	return ids[0]
}

// wantLast checks how the trail of the only transaction ends, deliveries aside.
func (people team) wantLast(t *testing.T, event string) {
	t.Helper()
	events := slices.DeleteFunc(people.Events(people.transaction(t)), func(e string) bool { return e == "delivered" })
	if events[len(events)-1] != event {
		t.Errorf("the events are %v, want %s last", events, event)
	}
}
