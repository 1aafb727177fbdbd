package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
)

func TestOnlyAnEmptyListSwitchesTheStartersRulesOff(t *testing.T) {
	t.Parallel()
	for _, section := range []string{"", "gate:\n", "gate:\n  rules:\n"} {
		equal(t, parse(t, small+section).Gate(nil).Rules, policy.StarterGate().Rules)
	}
	equal(t, len(policy.StarterGate().Rules), 4)
	equal(t, parse(t, small+"gate: {rules: []}\n").Gate(nil).Rules, []client.Rule{})
}

func TestCachedTokensCostAsInputUnlessPriced(t *testing.T) {
	t.Parallel()
	p := parse(t, `
actions: {go: {wordings: {en: [Go]}, steps: [{name: s, approvers: [anyone]}]}}
gate: {budget: {usd: 1, top_up: 2, ask: go, prices: {"b*": {input: 3, output: 9}, "*": {input: 5, output: 25, cache_read: 0}}}}`)
	equal(t, p.Gate(nil).Budget.Prices, append([]client.Price{
		{Model: "b*", Input: "3", Output: "9", CacheWrite: "3", CacheWrite1h: "6", CacheRead: "3", FastFactor: "2", LongPromptFactor: "1"},
		{Model: "*", Input: "5", Output: "25", CacheWrite: "5", CacheWrite1h: "10", CacheRead: "0", FastFactor: "2", LongPromptFactor: "1"},
	}, policy.StarterGate().Budget.Prices...))
}

func TestBudgetOfTheFirstStarterGetsListPricesAndADailyLimit(t *testing.T) {
	t.Parallel()
	first := strings.NewReplacer("$PERSON", "dev", "$CHANNELS\n", "").Replace(read(t, "starter_released.yaml"))
	equal(t, policy.IsStarter([]byte(first), "dev"), true)
	equal(t, policy.IsStarter(policy.InboxStarter("dev"), "dev"), true)
	equal(t, policy.IsStarter([]byte(first+"# ours"), "dev"), false)
	equal(t, parse(t, first).Gate(nil).Budget, policy.StarterGate().Budget)
	equal(t, policy.StarterGate().Budget.DailyUSD, "200")

	chosen := parse(t, strings.Replace(first, "0.5}", "0.5, cache_write_1h: 10}", 1))
	equal(t, chosen.Gate(nil).Budget.Prices[0].Model, "*")
}

func TestOwnRulesReadAlikeHoweverTheyAreSaved(t *testing.T) {
	t.Parallel()
	const rule = "{id: ship, command: [make, ship], ask: deploy, slots: {service: shop}}"
	for _, text := range []string{"rules: [" + rule + "]", "gate:\n  rules:\n    - " + rule, "\uFEFF# ours\r\nrules:\r\n- " + rule + "\r\n"} {
		rules, err := policy.ParseRules([]byte(text))
		equal(t, err, nil)
		equal(t, rules, []client.Rule{{ID: "ship", Command: []string{"make", "ship"}, Ask: "deploy", Slots: map[string]string{"service": "shop"}}})
	}
	for _, text := range []string{"", "\uFEFF\r\n", "---\n# none yet\n", "rules:\n"} {
		rules, err := policy.ParseRules([]byte(text))
		equal(t, err, nil)
		equal(t, rules, nil)
	}
}

func TestFaultsInOwnRulesNameTheirLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"rules: []\nbudget: {usd: 1}":   "line 2: `budget` is for the host alone",
		"gate:\n  guarded_remotes: []":  "line 2: `guarded_remotes` is for the host alone",
		"rules: []\ngate: {rules: []}":  "line 2: `rules` is also set",
		"rule: []":                      `did you mean "rules"?`,
		"rules:\n- id:\u00a0a":          "line 2: YAML takes no-break spaces",
		"rules:\n- {id: a, tool: Bash}": `line 2: rule "a" needs one decision`,
		"\xff\xfer\x00":                 "UTF-8",
	} {
		_, err := policy.ParseRules([]byte(text))
		contains(t, fmt.Sprint(err), want)
	}
}

func TestNoClientOfThePolicyPassesForALogin(t *testing.T) {
	t.Parallel()
	_, err := policy.Parse([]byte("clients: {login/developer/abc: {actions: [go]}}"))
	contains(t, fmt.Sprint(err), "kept for `assent login`")
}
