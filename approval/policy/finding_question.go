package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
)

// maxInSentence is how many consequences one sentence names. If there are more, a field lists them all.
const maxInSentence = 3

// A findingQuestion builds the question for a request that has findings, in one language.
type findingQuestion struct {
	*Action
	values   Values
	findings []client.Finding
	language string
	words    *findingWords
	zone     *time.Location
}

// findingQuestions uses the policy's own wordings where they fit, and otherwise the host's sentence.
func (a *Action) findingQuestions(v Values, zone *time.Location) (questions Questions) {
	in := func(language string) findingQuestion {
		return findingQuestion{a, v, a.findings(v), language, cmp.Or(findingWordsIn(language), &englishFindings), zone}
	}
	anyOwn := false
	for i, language := range a.wordings.names {
		q := in(language)
		if own := slices.IndexFunc(a.wordings.values[i], q.fits); own >= 0 {
			questions, anyOwn = append(questions, q.withPolicyWording(a.wordings.values[i][own])), true
		} else if findingWordsIn(language) != nil {
			questions = append(questions, q.withHostSentence())
		}
	}
	for _, w := range hostLanguages {
		if !anyOwn && matchLanguage(a.wordings.names, w.language) < 0 {
			questions = append(questions, in(w.language).withHostSentence())
		}
	}
	return questions
}

// starterWordings are the wordings of agent-tool-call in every starter. No user chose them, so the host's sentence
// replaces them.
var starterWordings = []string{
	"{agent} in {project} wants to {action}.", "{agent} wants to {action}.",
	"{agent} в проекте {project} хочет {action}.", "{agent} хочет {action}.",
}

// fits reports whether one of the policy's wordings has a value for each slot and describes the whole call. The
// wordings of agent-tool-call were written for the policy's rules, so they do not describe a pack's finding, a deleted
// branch, or several findings at once. Any other action gets findings only because the policy routes them to it, so
// its wordings apply.
func (q findingQuestion) fits(w wording) bool {
	isStarters := slices.ContainsFunc(starterWordings, func(text string) bool {
		starters, _ := parseWording(text)
		return slices.Equal(w, starters)
	})
	if isStarters || !w.fits(q.values) {
		return false
	}
	if len(q.findings) == 1 && !isFromPack(q.findings[0]) && q.findings[0].Rule != client.PushDelete {
		return true
	}
	return !strings.EqualFold(q.name, toolCallAction) && !w.uses(actionSlot)
}

// withPolicyWording uses the policy's wording, and then lists the consequences unless its {action} already states them.
func (q findingQuestion) withPolicyWording(w wording) Question {
	question, shown := Question{Language: q.language, Spans: q.fillWording(w, q.values, q.language, q.zone)}, w.slots()
	if !w.uses(actionSlot) {
		phrases := q.phrases()
		question.Fields = []Field{q.listed(phrases)}
		shown = append(shown, shownBy(phrases)...)
	}
	question.Fields = append(question.Fields, q.fields(shown)...)
	return question
}

func (q findingQuestion) withHostSentence() Question {
	question, phrases := Question{Language: q.language}, q.phrases()
	shown := append(shownBy(phrases), "agent", "project")
	if len(phrases) > maxInSentence {
		question.Fields = []Field{q.listed(phrases)}
		phrases = append(phrases[:maxInSentence-1], phrase{spans: hostText(q.words.more)})
	}
	places := map[string][]Span{"agent": {{Text: q.words.anAgent}}, "project": callerText(q.show("project")), "it": q.joined(phrases)}
	if agent := q.show("agent"); agent != "" && agent != englishFindings.anAgent {
		places["agent"] = callerText(agent)
	}
	form := q.words.sentence
	if q.values["project"] != "" {
		form = q.words.sentenceIn
	}
	question.Spans, question.Fields = compose(form, false, places), append(question.Fields, q.fields(shown)...)
	return question
}

func shownBy(phrases []phrase) (slots []string) {
	for _, p := range phrases {
		slots = append(slots, p.shows...)
	}
	return slots
}

func (q findingQuestion) joined(phrases []phrase) (spans []Span) {
	for i, p := range phrases {
		switch {
		case i == 0:
		case i == len(phrases)-1:
			spans = append(spans, hostText(q.words.and)...)
		default:
			spans = append(spans, hostText(q.words.comma)...)
		}
		spans = append(spans, p.spans...)
	}
	return spans
}

// listed puts each consequence on a line of its own.
func (q findingQuestion) listed(phrases []phrase) Field {
	lines := make([]string, len(phrases))
	for i, p := range phrases {
		lines[i] = Question{Spans: p.spans}.String()
	}
	return Field{Label: q.words.consequence, Text: strings.Join(lines, "\n"), Block: len(lines) > 1}
}

// A card gives what is at stake and where, then the call, then the policy's own slots, and last its origin.
var (
	leadingSlots = []string{
		client.SlotAtStake, client.SlotCluster, client.SlotCloud, client.SlotDatabase, client.SlotServer,
		"remote", "branch", "force", "commits", "tool", "target", client.SlotPart, client.SlotScript, client.SlotChange,
	}
	closingSlots = []string{client.SlotFolder, client.SlotMachine, client.SlotRules}
)

// shellTools are the names under which agents and git's hooks run a command.
var shellTools = []string{"bash", "shell", "powershell", "run_shell_command", "shell_command", "local_shell", "exec_command", "git", "prompt"}

// longCall is the size in bytes past which a call would push the part that matters off a phone's screen.
const longCall = 500

func (q findingQuestion) order() []string {
	own := slices.DeleteFunc(slices.Clone(q.slots.names), func(name string) bool { return slices.Contains(closingSlots, name) })
	names := distinct(slices.Concat(leadingSlots, own, closingSlots))
	if i := slices.Index(names, "target"); len(q.values["target"]) > longCall {
		names[i], names[i+1] = client.SlotPart, "target"
	}
	return names
}

// fields returns the values that the sentence does not show, less those that add nothing.
func (q findingQuestion) fields(shown []string) (fields []Field) {
	for _, name := range q.order() {
		if q.values[name] == "" || slices.Contains(shown, name) || q.isNoise(name) {
			continue
		}
		s, _ := q.slots.get(name)
		f := Field{Label: q.label(s), Text: q.show(name), Block: s.kind == typeText}
		if isName := name == client.SlotScript || name == "target" && q.isEdit(); isName && !strings.Contains(f.Text, "\n") {
			f.Block = false
		}
		fields = append(fields, f)
	}
	return fields
}

func (q findingQuestion) isNoise(name string) bool {
	switch name {
	case "force":
		return q.values[name] == "false"
	case "tool":
		return q.isCommand() || q.isEdit()
	case actionSlot: // a named rule's fixed text, which the finding states more exactly
		named := strings.Split(q.values[client.SlotRules], ", ")
		return slices.ContainsFunc(q.gate.inForce(), func(r client.Rule) bool {
			return r.Slots[name] == q.values[name] && slices.Contains(named, r.ID)
		})
	}
	return name == client.SlotFindings
}

func (q findingQuestion) isCommand() bool {
	return q.values["tool"] == "" || slices.Contains(shellTools, strings.ToLower(q.values["tool"]))
}

func (q findingQuestion) isEdit() bool { return q.values[client.SlotChange] != "" }

// label translates the labels of the gate's slots, unless the policy chose another.
func (q findingQuestion) label(s *slot) string {
	label, known := q.words.labels[s.name]
	switch {
	case !known || !s.added && s.label != labelFor(s.name) && s.label != englishFindings.labels[s.name]:
		return s.label
	case s.name == "target" && q.isEdit():
		return q.words.files
	case s.name == "target" && !q.isCommand():
		return q.words.input
	case s.name == client.SlotRules && strings.Contains(q.values[s.name], ", "):
		return q.words.rules
	}
	return label
}

func (q findingQuestion) show(name string) string {
	if name == "force" && q.values[name] == "true" {
		return q.words.yes
	}
	s, _ := q.slots.get(name)
	return s.show(q.values[name], q.language, q.zone)
}
