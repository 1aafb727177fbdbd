package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/policy"
)

const small = `people:
  dev: {telegram: 1}
  lead: {telegram: 2}
groups:
  leads: [lead]
clients:
  bot: {owner: dev, actions: [PAY]}
actions:
  pay:
    slots:
      sum: {type: number, min: 0, required: true}
      via: {type: enum, values: [card, wire]}
      to: {type: string, max_length: 8}
      why: {type: text}
      urgent: {type: boolean}
      at: {type: datetime}
    wordings:
      en: ["Pay {sum} to {to}?", "Pay {sum}?"]
    ttl: 10m
    steps:
      - {name: self, approvers: [requester]}
      - name: lead
        approvers: [leads]
        when: {sum: {at_least: 100}}
# end
`

// edit returns the small policy with one change.
func edit(t testing.TB, from, to string) string {
	t.Helper()
	if strings.Count(small, from) != 1 {
		t.Fatalf("%q must occur once", from)
	}
	return strings.Replace(small, from, to, 1)
}

func TestOneMistakeGivesOneFaultWithItsLineAndFix(t *testing.T) {
	t.Parallel()
	const when, end = "{sum: {at_least: 100}}", "# end"
	for _, c := range []struct {
		from, to string
		line     int
		want     string
	}{
		{"approvers: [leads]", "aprovers: [leads]", 23, `did you mean "approvers"?`},
		{"when:", "then:", 24, `did you mean "when"?`},
		{"ttl: 10m", "ttl: 10m\n    ttl: 1h", 20, "already set on line 19"},
		{"    ttl: 10m", "\tttl: 10m", 19, "use spaces"},
		{"    ttl: 10m", "\u00a0\u00a0ttl: 10m", 19, "no-break spaces"},
		{"ttl: 10m", "ttl:\u00a010m", 19, "no-break space"},
		{end, "---\npeople: {}", 26, "second YAML document"},
		{end, "# caf\xe9", 25, "save the file as UTF-8"},
		{"ttl: 10m", "ttl: !!str 10m", 19, "YAML notation"},
		{`"Pay {sum}?"]`, `{sum} to pay]`, 18, "not valid YAML"},

		{"telegram: 2", "telegram: 1", 3, `already belongs to "dev"`},
		{"telegram: 2", "telegram: 010", 3, "numeric id"},
		{"telegram: 2", `telegram: "@lead"`, 3, "assent enroll"},
		{"telegram: 2", "language: Russian", 3, "language tag"},
		{"telegram: 2", "email: lead", 3, "bare address"},
		{"groups:", "  Lead: {}\ngroups:", 4, "letter case"},
		{"groups:", "  Anyone: {}\ngroups:", 4, "another name"},
		{"groups:", "  a b: {}\ngroups:", 4, "cannot name"},
		{"groups:", "groups:\n  dev: [lead]", 5, "both a person and a group"},
		{"leads: [lead]", "leads: [lead, led]", 5, `did you mean "lead"?`},
		{"owner: dev", "owner: leads", 7, "is a group"},
		{"owner: dev, ", "", 7, "always asks the requester"},
		{"owner: dev", "names_requester: yes", 7, "true or false"},
		{"[PAY]", "[pat]", 7, `did you mean "pay"?`},

		{"type: text", "type: txt", 14, `did you mean "text"?`},
		{"{type: text}", "{}", 14, "no `type`"},
		{"type: text", "type: text, min: 1", 14, "use it with type number"},
		{", values: [card, wire]", "", 12, "no `values`"},
		{"[card, wire]", "[card, wire], default: cart", 12, `did you mean "card"?`},
		{"[card, wire]", "[card, wire], labels: {ru: {cash: x}}", 12, "unknown via value"},
		{"min: 0", "min: 0, default: -1", 11, "at least 0"},
		{"min: 0", "min: 2, max: 1", 11, "no value fits"},
		{"max_length: 8", "max_length: 0", 13, "whole number"},

		{`"Pay {sum}?"`, `"Pay {sun}?"`, 18, `did you mean "sum"?`},
		{`"Pay {sum}?"`, `"Pay {sum?"`, 18, "brace"},
		{"to {to}", "for {why}", 18, "block"},
		{`, "Pay {sum}?"`, "", 18, "which is optional"},
		{"ttl: 10m", "ttl: 10", 19, "with its unit"},
		{"ttl: 10m", "ttl: 8d", 19, "longer than 7d"},
		{"ttl: 10m", "ttl: 10m\n    max_ttl: 5m", 19, "longer than `max_ttl`"},
		{"ttl: 10m", "ttl:", 19, "no value"},

		{"[leads]", "[]", 23, "is empty"},
		{"[leads]", "leads", 23, "must be a list"},
		{"[leads]", "[managers]", 23, "unknown person or group"},
		{"[leads]", "[anyone]", 22, "only step"},
		{"[leads]", "[leads]\n        quorum: 2", 22, "can never get 2 approvals"},
		{"[leads]", "[leads, dev]\n        quorum: 2", 22, "can never get 2 approvals"},
		{"[leads]", "[requester]", 22, "nobody counts twice"},
		{"name: self,", "name: self quorum: 2,", 21, "missing comma"},
		{"name: lead", "name: self", 22, "already a step"},

		{when, "{summ: {at_least: 1}}", 24, `did you mean "sum"?`},
		{when, "{sum: 100}", 24, "needs a test"},
		{when, "{sum: {at_least: 1e3}}", 24, "plain decimal"},
		{when, "{sum: {at_least: 1_000}}", 24, "plain decimal"},
		{when, "{sum: {at_least: 010}}", 24, "plain decimal"},
		{when, "{sum: {at_least: 1,000}}", 24, `unknown test key "000"`},
		{when, "{sum: {at_least: 5, below: 5}}", 24, "no number is"},
		{when, "{sum: {over: 1h}}", 24, "nothing to compare"},
		{when, "{sum: {is: 1, below: 5}}", 24, "different kinds"},
		{when, "{to: {at_least: 1}}", 24, "has type string"},
		{when, "{via: {in: [cash]}}", 24, "unknown via value"},
		{when, `{via: {matches: ["x*"]}}`, 24, "matches no value"},
		{when, "{urgent: {is: yes}}", 24, "true or false"},
		{when, `{to: {matches: ["v[0-9]*"]}}`, 24, "only wildcard"},
		{when, "{to: {matches: [“a*”]}}", 24, "straight quotes"},

		{end, "auditors: [nobody]", 25, "unknown person or group"},
		{end, "login: {people: [leads], actions: [fly]}", 25, "unknown action"},
		{end, "webhooks: [{url: example.com, secret_env: S}]", 25, "web address"},
		{end, "webhooks: [{secret_env: S}]", 25, "either `url` or `url_env`"},
		{end, `webhooks: [{url: "https://example.com", url_env: U, secret_env: S}]`, 25, "either `url` or `url_env`"},
		{end, "webhooks: [{url_evn: U, secret_env: S}]", 25, `"url_env"?`},
		{end, `webhooks: [{url: "https://example.com", secret_env: S, events: [confirm]}]`, 25, `"confirmed"?`},
		{end, "gate: {rules: [{id: a, tool: x, ask: fly}]}", 25, "unknown action"},
		{end, "gate: {rules: [{id: a, tool: x, ask: pay, slots: {cost: 1}}]}", 25, "unknown slot"},
		{end, "gate: {rules: [{id: a, tool: x, ask: pay, slots: {via: cash}}]}", 25, "unknown via value"},
		{end, "gate: {rules: [{id: a, tool: x, allow: false}]}", 25, "one decision"},
		{end, "gate: {rules: [{id: a, deny: No.}]}", 25, "one way to match"},
		{end, `gate: {rules: [{id: a, path: "[", deny: No.}]}`, 25, "path pattern"},
	} {
		_, err := policy.Parse([]byte(edit(t, c.from, c.to)))
		got := fmt.Sprint(err)
		if !strings.HasPrefix(got, fmt.Sprintf("line %d: ", c.line)) || !strings.Contains(got, c.want) || strings.Contains(got, "\n") {
			t.Errorf("with %q, want one fault on line %d with %q, got:\n%s", c.to, c.line, c.want, got)
		}
	}
}

func TestEveryFaultIsListedInLineOrder(t *testing.T) {
	t.Parallel()
	_, err := policy.Parse([]byte("auditors: [x]\r\npeople:\r\n  dev: {telegam: 1}\r\n"))
	equal(t, fmt.Sprint(err), `line 1: unknown person or group "x"; use one of: dev
line 3: unknown person key "telegam"; did you mean "telegram"?`)
}

func TestSummedSlotCannotBeNegative(t *testing.T) {
	t.Parallel()
	_, err := policy.Parse([]byte(strings.Replace(edit(t, "100}", "100, over: 1d}"), "min: 0, ", "", 1)))
	contains(t, err, "line 24: ", "`min: 0`")
}

func TestSecretPastedIntoThePolicyIsNotRepeated(t *testing.T) {
	t.Parallel()
	_, err := policy.Parse([]byte(edit(t, "owner: dev", "owner: dev, secret_env: s3cr3t-value")))
	contains(t, err, "environment variable")
	equal(t, strings.Contains(fmt.Sprint(err), "s3cr3t"), false)
}

func TestOversizedFilesAreRefused(t *testing.T) {
	t.Parallel()
	aliases := "a0: &a0 [x, x]\n"
	for i := range 80 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][2]string{
		{"# nothing\n", "is empty"},
		{strings.Repeat("#", 3<<20), "larger than 2048 KiB"},
		{strings.Repeat("#\n", 150_001), "longer than 150000 lines"},
		{strings.Repeat("a: {}\n", 20_001), "more than 20000 entries"},
		{"{" + strings.Repeat("a, ", 20_001) + "}", "more than 20000 entries"},
		{strings.Repeat("a,", 51_000) + ": " + strings.Repeat("[],", 40_000), "a key is longer"},
		{"[" + strings.Repeat("a,", 251_000) + "]", "more than 500000"},
		{strings.Repeat("[", 1000), "nested"},
		{strings.Repeat("- ", 1000), "nested"},
		{strings.Repeat("&a ", 2000), "anchors"},
		{aliases, "aliases make"},
		{"people: &p {a: *p}", "no anchor"},
	} {
		_, err := policy.Parse([]byte(c[0]))
		contains(t, err, c[1])
	}
}
