//go:build agents

package agenttest

import (
	"strings"
	"testing"
)

// cycleSteps reaches the model only if the skill starts.
const cycleSteps = "Work through the whole backlog"

// cycleRoutes lists the two ways in which /cycle starts, by who starts it. Each fires another hook.
var cycleRoutes = map[string]func(*laptop) *session{
	"person": func(l *laptop) *session { return l.prompt("/cycle overnight") },
	"agent": func(l *laptop) *session {
		return l.prompt("Carry on.", turn{tool: "Skill", input: arguments{"skill": "cycle", "args": "overnight"}})
	},
}

func forEachCycleRoute(t *testing.T, story func(t *testing.T, people team, s *session, starter string)) {
	for starter, start := range cycleRoutes {
		t.Run(starter, func(t *testing.T) {
			t.Parallel()
			people := newTeam(t)
			l := people.gated(t, claude)
			l.write(".claude/skills/cycle/SKILL.md", cycleSkill)
			story(t, people, start(l), starter)
		})
	}
}

func TestApprovedCycleStarts(t *testing.T) {
	t.Parallel()
	forEachCycleRoute(t, func(t *testing.T, people team, s *session, starter string) {
		card := people.card(s, people.developer)
		wantText(t, card.Text, "the long cycle", "overnight", starter)
		card.Tap("Approve")

		wantText(t, s.finish().prompt, cycleSteps)
		people.wantLast(t, "consumed")
	})
}

func TestDeniedCycleDoesNotStart(t *testing.T) {
	t.Parallel()
	forEachCycleRoute(t, func(t *testing.T, people team, s *session, starter string) {
		people.deny(people.card(s, people.developer), "Not before the release")

		if strings.Contains(s.finish().prompt, cycleSteps) {
			t.Error("the model was given the cycle's steps")
		}
		told := s.output
		if starter == "agent" {
			told = s.results(1)[0].text
		}
		wantText(t, told, "Not before the release")
		people.wantLast(t, "declined")
	})
}
