//go:build chaos && linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"assent/approval/client"
)

const (
	teams    = 16
	teamSize = 3

	approve = "Approve"
	deny    = "Deny"
	// These are not button labels, but special moves: an approval at about the deadline, and a denial after the next seat has
	// sent this card's Approve from its own chat.
	approveLate      = "late"
	denyAfterForgery = "forged"

	briefLife = 10 * time.Second
)

// A step needs a quorum of the people in these seats of a team.
type step struct {
	seats  []int
	quorum int
}

// A chain is an action of the policy. The checks read the chain from here, never from the host.
type chain struct {
	name, ttl string
	steps     []step
}

var (
	oneStep    = chain{"one", "30m", []step{{[]int{0}, 1}}}
	twoSteps   = chain{"two", "30m", []step{{[]int{0}, 1}, {[]int{1, 2}, 1}}}
	twoOfThree = chain{"quorum", "30m", []step{{[]int{0, 1, 2}, 2}}}
	brief      = chain{"brief", briefLife.String(), []step{{[]int{0, 1, 2}, 2}}}
)

// A plot is what the people and the caller of a transaction do, and how that may end.
type plot struct {
	name    string
	weight  int
	chain   chain
	answers [teamSize]string // by seat; "" leaves the card alone
	cancels bool
	endings []client.Outcome
}

var plots = []plot{
	{"one step", 6, oneStep, [teamSize]string{approve}, false, []client.Outcome{client.Confirmed}},
	{"two steps", 3, twoSteps, [teamSize]string{approve, approve}, false, []client.Outcome{client.Confirmed}},
	{"quorum", 2, twoOfThree, [teamSize]string{approve, approve, approve}, false, []client.Outcome{client.Confirmed}},
	{"denial", 2, oneStep, [teamSize]string{deny}, false, []client.Outcome{client.Declined}},
	{"denial at step 2", 1, twoSteps, [teamSize]string{approve, "", deny}, false, []client.Outcome{client.Declined}},
	{"split vote", 1, twoOfThree, [teamSize]string{approve, approve, deny}, false, []client.Outcome{client.Confirmed, client.Declined}},
	{"cancel", 1, twoSteps, [teamSize]string{approve}, true, []client.Outcome{client.Failed}},
	{"cancel against a tap", 2, oneStep, [teamSize]string{approve}, true, []client.Outcome{client.Confirmed, client.Failed}},
	{"expiry short of quorum", 1, brief, [teamSize]string{approve}, false, []client.Outcome{client.Expired}},
	{"tap against the deadline", 1, brief, [teamSize]string{approve, approveLate}, false, []client.Outcome{client.Confirmed, client.Expired}},
	{"outsider's tap", 1, oneStep, [teamSize]string{denyAfterForgery}, false, []client.Outcome{client.Declined}},
}

// A story is one transaction of a run.
type story struct {
	plot
	number, team int
}

// job is the story's binding, and the value on its cards. It is one word, which search tables keep whole.
func (s story) job() string { return fmt.Sprintf("job%06d", s.number) }

// key is its idempotency key, which a redaction keeps.
func (s story) key() string { return fmt.Sprint("key-", s.number) }

// shuffleStories returns n stories in random order, with each plot in its set proportion.
func shuffleStories(random *rand.Rand, n int) []story {
	var deck []plot
	for len(deck) < n {
		for _, p := range plots {
			for range p.weight {
				deck = append(deck, p)
			}
		}
	}
	stories := make([]story, n)
	for i, card := range random.Perm(n) {
		stories[i] = story{plot: deck[card], number: i, team: random.IntN(teams)}
	}
	return stories
}

func (s story) action() string { return fmt.Sprintf("%s-%d", s.chain.name, s.team) }

func person(team, seat int) string { return fmt.Sprintf("team%d-seat%d", team, seat) }

func account(team, seat int) int64 { return int64(1000 + team*teamSize + seat) }

// policyText gives each team every chain, so that no one chat carries the whole run.
func policyText() string {
	var people, actions strings.Builder
	var names []string
	for team := range teams {
		for seat := range teamSize {
			fmt.Fprintf(&people, "  %s: {telegram: %d}\n", person(team, seat), account(team, seat))
		}
		for _, c := range []chain{oneStep, twoSteps, twoOfThree, brief} {
			name := story{plot: plot{chain: c}, team: team}.action()
			names = append(names, name)
			fmt.Fprintf(&actions, "  %s:\n%s", name, c.yaml(team))
		}
	}
	return fmt.Sprintf("people:\n%sclients:\n  agent: {secret_env: AGENT_SECRET, actions: [%s]}\nactions:\n%s",
		&people, strings.Join(names, ", "), &actions)
}

func (c chain) yaml(team int) string {
	var b strings.Builder
	fmt.Fprintf(&b, `    slots: {job: {type: string, max_length: 16, required: true}}
    wordings: {en: ["Run {job}?"]}
    ttl: %s
    steps:
`, c.ttl)
	for i, s := range c.steps {
		fmt.Fprintf(&b, "      - {name: step %d, quorum: %d, approvers: [%s]}\n", i+1, s.quorum, strings.Join(s.people(team), ", "))
	}
	return b.String()
}

func (s step) people(team int) (names []string) {
	for _, seat := range s.seats {
		names = append(names, person(team, seat))
	}
	return names
}
