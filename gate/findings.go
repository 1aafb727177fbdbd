package gate

import (
	"maps"
	"os"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
)

// maxListed is how many lines of evidence, parts or rules a card gets. A count still covers them all.
const maxListed = 20

// takesFindings reports whether the host writes the questions of an action from findings.
func takesFindings(rules client.GateRules, action string) bool {
	slots, _ := slotsOf(rules, action)
	_, takes := slots[client.SlotFindings]
	return takes
}

// merge puts each ask on an earlier one's card wherever the same people would be asked about both.
func merge(rules client.GateRules, asks []Ask) (cards []Ask) {
next:
	for _, ask := range asks {
		for i, card := range cards {
			if both, ok := card.with(rules, ask); ok {
				cards[i] = both
				continue next
			}
		}
		cards = append(cards, ask)
	}
	return cards
}

// with returns one ask for both, if it would go through the same steps as each would alone.
func (a Ask) with(rules client.GateRules, b Ask) (Ask, bool) {
	if a.same(b) {
		a.hits = slices.Concat(a.hits, b.hits)
		return a, true
	}
	if !strings.EqualFold(a.Action, b.Action) || !takesFindings(rules, a.Action) || a.pushFinding != "" && b.pushFinding != "" {
		return a, false
	}
	both, other := a, b
	if b.pushFinding != "" { // the push brings its commits, its marker and its own check
		both, other = b, a
	}
	both.hits, both.Slots, both.Offered = slices.Concat(a.hits, b.hits), overlay(other.Slots, both.Slots), overlay(other.Offered, both.Offered)
	if other.Binding != both.Binding {
		both.Binding = "sha256:" + hash(both.Binding, other.Binding)
	}
	values := both.stepValues()
	return both, policy.SameSteps(rules, a.Action, values, a.stepValues()) && policy.SameSteps(rules, a.Action, values, b.stepValues())
}

func overlay(under, over client.Slots) client.Slots {
	both := client.Slots{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

// stepValues returns the values that a step's `when` could test.
func (a Ask) stepValues() client.Slots {
	values := overlay(a.Offered, a.Slots)
	values[client.SlotFindings] = client.EncodeFindings(a.findings())
	return values
}

// findings lists an ask's consequences, each once. A rule that matches a command's words adds none
// where a pack has said more exactly what that command does.
func (a Ask) findings() (findings []client.Finding) {
	explained := map[string]bool{}
	for _, h := range a.hits {
		if h.source == packSource {
			explained[h.subject()] = true
		}
	}
	for _, h := range a.hits {
		f := client.Finding{Rule: h.Rule.ID, Count: h.loss.Count}
		switch {
		case h.isPush() && a.pushFinding != "":
			f.Rule = a.pushFinding
		case h.source != packSource && explained[h.subject()] && h.Rule.Consequence == nil && h.Rule.Detect != "gate-settings":
			continue
		case h.source != packSource && h.source != hostSource:
			f.Words = h.consequence()
		}
		if i := slices.IndexFunc(findings, func(earlier client.Finding) bool { return earlier.Rule == f.Rule }); i >= 0 {
			findings[i].Count = max(f.Count, a.countOf(f.Rule), findings[i].Count)
		} else {
			findings = append(findings, f)
		}
	}
	return findings
}

// subject tells apart the commands of one call.
func (h hit) subject() string {
	words := []string{h.activity.command.Dir}
	for _, arg := range h.activity.command.Args {
		words = append(words, arg.Text)
	}
	return strings.Join(words, "\x00")
}

// countOf counts what a rule finds at stake in all commands, and each named thing once.
func (a Ask) countOf(ruleID string) int {
	named, unnamed := map[string]bool{}, 0
	for _, h := range a.hits {
		if h.Rule.ID == ruleID {
			unnamed += max(h.loss.Count-len(h.loss.Items), 0)
			for _, item := range h.loss.Items[:min(len(h.loss.Items), h.loss.Count)] {
				named[item] = true
			}
		}
	}
	return len(named) + unnamed
}

// describe adds to an ask what its card shows besides the call itself.
func (g *Gate) describe(j *judgement, a Ask) Ask {
	lines := map[string][]string{}
	add := func(slot string, texts ...string) {
		for _, text := range texts {
			if text != "" && len(lines[slot]) <= maxListed && !slices.Contains(lines[slot], text) {
				lines[slot] = append(lines[slot], text)
			}
		}
	}
	for _, h := range a.hits {
		add(client.SlotRules, h.Rule.ID)
		add(client.SlotAtStake, h.atStake()...)
		add(client.SlotScript, strings.Join(h.scripts(), " → "))
		if len(h.activity.command.Args) > 0 || len(h.Statements) > 0 {
			add(client.SlotPart, h.parts()...)
		}
		for slot, place := range h.Places {
			add(slot, h.mask(place))
		}
		add(client.SlotServer, h.mask(h.activity.command.Host))
	}
	a.Offered = maps.Clone(a.Offered)
	for slot, texts := range lines {
		if len(texts) > maxListed {
			texts[maxListed] = "…"
		}
		separator := ", "
		if slot == client.SlotAtStake || slot == client.SlotPart || slot == client.SlotScript {
			separator = "\n"
		}
		a.Offered[slot] = strings.Join(texts, separator)
	}
	if isEvident(a.Offered[client.SlotPart], a.Offered["target"]) {
		delete(a.Offered, client.SlotPart)
	}
	if diff := g.diff(j.call); diff != "" {
		a.Offered[client.SlotChange], a.Offered["target"] = diff, g.changedFiles(j.call)
	}
	a.Offered[client.SlotFindings], a.Offered[client.SlotFolder] = client.EncodeFindings(a.findings()), g.shortPath(j.call.Dir)
	a.Offered[client.SlotMachine], _ = os.Hostname() // a card can do without it
	return a
}

// isEvident reports whether a reader finds part in command at a glance: it is all of it, give or take
// quotes, or the command is one short line.
func isEvident(part, command string) bool {
	const shortLine = 60
	plain := strings.NewReplacer(`"`, "", "'", "", " ", "").Replace
	command = strings.TrimSpace(command)
	return plain(part) == plain(command) || len(command) <= shortLine && !strings.Contains(command, "\n") && strings.Contains(plain(command), plain(part))
}
