package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
)

var toolCall = []string{"agent-tool-call"}

func TestPacksAreOnUnlessTurnedOffOrSentElsewhere(t *testing.T) {
	t.Parallel()
	p := parse(t, released(t, withPacks("{system: off, git: on, databases: {approvers: [reviewers]}, cloud: {approvers: [reviewers]}, tools: {ask: agent-costly-run}}")...))
	rules := p.Gate(toolCall)
	const byDefault, reviewers = "agent-tool-call", "gate:cloud+databases"
	equal(t, rules.Packs, map[string]string{
		"files": byDefault, "git": byDefault, "clusters": byDefault, "releases": byDefault, "general": byDefault,
		"databases": reviewers, "cloud": reviewers, "tools": "agent-costly-run",
	})
	equal(t, rules.Actions[reviewers][client.SlotFindings].Type, "text")
	equal(t, chainOf(t, p, reviewers, found("databases/x")), "reviewers:teammate,team-lead")
	equal(t, p.MayAsk(toolCall, action(t, p, reviewers)), true)
	equal(t, p.MayAsk(toolCall, action(t, p, "agent-costly-run")), false)
	equal(t, p.MayAsk(toolCall, action(t, p, "gate:requester")), false)
}

func TestWithoutAgentToolCallThePacksAskTheRequester(t *testing.T) {
	t.Parallel()
	onlyPushes := released(t, "      - {name: developer, approvers: [requester]}\n", "")
	equal(t, parse(t, onlyPushes).Gate(toolCall).Packs["git"], "gate:requester")

	p := parse(t, released(t))
	equal(t, p.Gate([]string{"agent-costly-run"}).Packs["git"], "gate:requester")
	equal(t, chainOf(t, p, "gate:requester", found("git/x")), "requester:dev")
	a := action(t, p, "gate:requester")
	_, err := p.Chain(a, check(t, a, found("git/x")), "", nil)
	contains(t, err, "this request has none")
	_, err = a.Check(client.Slots{"target": "x"})
	contains(t, err, "needs a value")
}

func TestThePacksOwnActionUsesTheInboxOnlyIfEveryActionDoes(t *testing.T) {
	t.Parallel()
	const actions = `{people: {a: {}}, actions: {
  x: {wordings: {en: [X]}, steps: [{name: s, approvers: [a]}], channels: [web]},
  y: {wordings: {en: [Y]}, steps: [{name: s, approvers: [a]}], channels: [%s]}}}`
	for channel, want := range map[string]bool{"web": true, "slack": false} {
		equal(t, slices.Contains(action(t, parse(t, fmt.Sprintf(actions, channel)), "gate:requester").Channels(), "web"), want)
	}
}

func TestAStepKeepsTheStartersRuleThatItSelects(t *testing.T) {
	t.Parallel()
	withoutRules, _, _ := strings.Cut(released(t), "\ngate:\n")
	var ids []string
	for _, rule := range parse(t, withoutRules).Gate(toolCall).Rules {
		ids = append(ids, rule.ID)
	}
	equal(t, ids, []string{"git-push", "opaque-command", "gate-settings", "long-cycle", "merge"})
}

func TestThePacksOwnActionsRequireAPasskeyIfTheirModelDoes(t *testing.T) {
	t.Parallel()
	const text = `{people: {a: {}}, gate: {packs: {git: {approvers: [a]}}}, actions: {%s: {wordings: {en: [X]}, steps: [{name: s, approvers: [a]}], %s}}}`
	for _, model := range []string{"agent-tool-call", "other"} {
		for keys, want := range map[string]bool{"channels: [web], passkey: required": true, "channels: [web]": false} {
			p := parse(t, fmt.Sprintf(text, model, keys))
			equal(t, []bool{action(t, p, "gate:git").RequiresPasskey(), action(t, p, "gate:requester").RequiresPasskey()}, []bool{want, want})
		}
	}
	_, err := policy.Parse(fmt.Appendf(nil, text, "other", "passkey: required"))
	contains(t, err, "add `channels: [web]`")
}

func TestFaultsInPacksNameTheFix(t *testing.T) {
	t.Parallel()
	for packs, want := range map[string]string{
		"{database: off}":                                 `did you mean "databases"?`,
		"{git: no}":                                       "write off, on, {approvers: [PEOPLE]} or {ask: ACTION}",
		"{git: {}}":                                       "has no `approvers`",
		"{git: {approvers: [dbas]}}":                      `unknown person or group "dbas"`,
		"{git: {approvers: [anyone]}}":                    "approve its own call",
		"{git: {approvers: [reviewers], quorum: 3}}":      "can never get 3 approvals",
		`{git: {ask: "gate:requester"}}`:                  "unknown action",
		"{git: {ask: agent-tool-call, approvers: [dev]}}": "remove its other keys",
	} {
		_, err := policy.Parse([]byte(released(t, withPacks(packs)...)))
		contains(t, err, want)
	}
	_, err := policy.ParseRules([]byte("packs: {git: off}"))
	contains(t, err, "for the host alone")
}

func TestCheckFindsWhatCouldNeverBeAsked(t *testing.T) {
	t.Parallel()
	for _, text := range []string{released(t), string(policy.Starter("dev")), small, released(t, withRule("{id: tf, command: [terraform, destroy], ask: agent-tool-call}")...)} {
		equal(t, parse(t, text).Unaskable(), nil)
	}
	unlisted := []string{"actions:\n  agent-tool-call:", "actions:\n  other: {wordings: {en: [Go]}, steps: [{name: s, approvers: [reviewers]}]}\n  agent-tool-call:"}
	withoutRules := func(text string) string { before, _, _ := strings.Cut(text, "\ngate:\n"); return before }
	for want, text := range map[string]string{
		`rule "x" can never be asked: no client may ask for action "other"`:   released(t, slices.Concat(unlisted, withRule("{id: x, tool: x, ask: other}"))...),
		`pack "git" can never be asked: no client may ask for action "other"`: released(t, slices.Concat(unlisted, withPacks("{git: {ask: other}}"))...),
		`requires slot "run", which the gate does not fill`:                   released(t, withRule("{id: x, tool: x, ask: agent-costly-run}")...),
		`pack "git" can never be asked: whoever asks, too few people`:         released(t, withPacks("{git: {approvers: [dev]}}")...),
		`rule "opaque-command" can never be asked: no step`:                   released(t, "      - {name: developer, approvers: [requester]}\n", ""),
		`the gate fills slot "tool" with what type number refuses`:            released(t, "tool: {type: string, max_length: 64,", "tool: {type: number,"),
		`the starter's rule "gate-settings"`: withoutRules(released(t,
			"          - change the approval settings\n", "", "            change the approval settings: изменить настройки согласования\n", "")),
	} {
		contains(t, parse(t, text).Unaskable(), "line ", want)
	}
}

func TestExplainShowsARulesCardAndThePacks(t *testing.T) {
	t.Parallel()
	p := parse(t, released(t, withPacks("{system: off, general: {approvers: [reviewers]}}")...))
	explain := func(id string, values map[string]string) string {
		var out strings.Builder
		err := p.Explain(&out, id, values, "dev", "")
		return fmt.Sprint(out.String(), err)
	}
	rule := policy.Packs()[slices.Index(policy.PackNames(), "general")].Rules[0]
	contains(t, explain(rule.ID, map[string]string{"project": "shop"}), "An agent in shop wants to "+policy.Consequence(rule, "en", 0), "1 of teammate, team-lead")
	contains(t, explain(client.PushDelete, map[string]string{"branch": "main"}), "delete the remote branch main.", "2. review")
	contains(t, explain("git/nothing", nil), `pack "git" has no rule`)
	contains(t, explain("", nil), "  system: off\n", "  git: agent-tool-call\n", "  general: reviewers\n")
}
