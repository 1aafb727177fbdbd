package policy_test

import (
	"bytes"
	"fmt"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
)

func ruleThat(match string) []byte {
	return []byte("rules:\n  - id: r\n    deny: No.\n    " + match + "\n")
}

func stepWhen(test string) []byte {
	return []byte(`people: {a: {}}
actions:
  push:
    slots: {branch: {type: string, max_length: 64}}
    wordings: {en: [Push]}
    steps:
      - name: s
        approvers: [a]
        when:
          branch:
            ` + test + "\n")
}

func TestARuleThatWouldMatchNothingIsAFault(t *testing.T) {
	t.Parallel()
	for match, want := range map[string]string{
		"command: [terraform destroy]":          "as one item",
		"command: [gh, pr merge]":               "as one item",
		`command: ["git push"]`:                 "each word its own item",
		`command: [kubectl, delete, "*"]`:       "no wildcards",
		"command: [git, push, –force]":          "long dash",
		"command: [terraform, destroy\u200b]":   `destroy\u200b`,
		"command: [terraform,\tplan\tall]":      "tab inside its text",
		`command: [terraform, "apply|destroy"]`: `does not mean "or"`,
		`command: [terraform, "apply "]`:        "ends with a space",
		"command: [terraform;destroy]":          "as one item",
		`path: "db "`:                           "ends with a space",
		"slash_command: [cycle release]":        "whole names",
		`slash_command: ["cycle*"]`:             "whole names",
		"tool: Edit|Write":                      "name one tool",
		"tool: mcp__shop__.*":                   "name one tool",
		"tool: Bash(git push:*)":                "name one tool",
		`path: db\migrations`:                   "write /",
		`path: db\*.sql`:                        "write /",
		"path: $HOME/.ssh":                      "cannot begin with a variable",
		"path: ../shared":                       "cannot begin with a variable",
		"path: db, infra":                       "as one item",
	} {
		_, err := policy.ParseRules(ruleThat(match))
		contains(t, fmt.Sprint(match, ": ", err), "line 4", want)
	}
}

func TestATestThatWouldSkipItsStepIsAFault(t *testing.T) {
	t.Parallel()
	for test, want := range map[string]string{
		"matches: [main master]":   "as one item",
		`matches: ["main|master"]`: `does not mean "or"`,
		`matches: ["main$"]`:       "only wildcard is *",
		"matches: [main\u00a0]":    "unusual space",
		"in: [main master]":        "as one item",
		"is: main, master":         "as one item",
		"is: main\u200b":           "invisible character",
		`in: [main, "release/*"]`:  "use `matches`",
		`is: "*"`:                  `write '\*' in single quotes`,
		`is: "!dev"`:               `does not mean "not"`,
		`is: "^main$"`:             "regular expression",
		`is: "main|master"`:        `does not mean "or"`,
		`matches: ["!dev"]`:        `does not mean "not"`,
		`matches: [".*"]`:          "write * alone",
		`matches: ["release/.*"]`:  "write * alone",
		`matches: ["release-.+"]`:  "write * alone",
		`matches: ["main "]`:       "ends with a space",
		`is: "main "`:              "ends with a space",
		`is: " main"`:              "ends with a space",
		"is: main;":                "as one item",
		"is: main // prod":         "begin a comment",
		"is: main# prod":           "begin a comment",
		"in: [main，master]":        "as one item",
		"in:\n              - main\n                - master": "as one item",
	} {
		_, err := policy.Parse(stepWhen(test))
		contains(t, fmt.Sprint(test, ": ", err), want)
	}
	contains(t, fmt.Sprint(parse(t, string(stepWhen(`matches: ["release.*"]`))).Notices()), "write * alone")
}

func slotWhen(slot, test string) []byte {
	return bytes.Replace(stepWhen(test), []byte("type: string, max_length: 64"), []byte(slot), 1)
}

func TestAConditionIsCheckedAgainstItsSlot(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ slot, test, want string }{
		{"type: text", `is: "DROP*"`, "use `matches`"},
		{"type: number, min: 0", "below: 0", "never below 0"},
		{"type: number, min: 0", "below: 0.01", "<nil>"},
		{"type: number, max: 9", "at_least: 10", "never at least 10"},
		{"type: number, max: 9", "at_least: 9", "<nil>"},
		{"type: number, min: 0, max: 9", "{at_least: 10, over: 1h}", "<nil>"},
	} {
		_, err := policy.Parse(slotWhen(c.slot, c.test))
		contains(t, fmt.Sprint(c.test, ": ", err), c.want)
	}
}

func TestABackslashMakesAMarkPlainText(t *testing.T) {
	t.Parallel()
	for test, value := range map[string]string{
		`is: '\*'`: "*", `in: ['s3:\*']`: "s3:*", `is: '\\*'`: `\*`, `is: '\!x'`: "!x", `is: '\^1.2'`: "^1.2", `is: 'a\|b'`: "a|b",
		`is: '\ a\ '`: " a ", `is: "a; b // c"`: "a; b // c", `is: 'C:\temp'`: `C:\temp`,
		`matches: ['\.*']`: ".env", `matches: ['home/\.*']`: "home/.ssh", `matches: ['\!*']`: "!x", `matches: ['*.*']`: "a.b",
	} {
		p := parse(t, string(stepWhen(test)))
		push := action(t, p, "push")
		for given, asked := range map[string]bool{value: true, "other": false} {
			_, err := p.Chain(push, check(t, push, map[string]string{"branch": given}), "", nil)
			if (err == nil) != asked {
				t.Errorf("%s with %q gave %v", test, given, err)
			}
		}
	}
}

func TestTabsAreReadAsSpacesOrNamed(t *testing.T) {
	t.Parallel()
	rules, err := policy.ParseRules([]byte("rules:\n- id:\tr\t# ours\n  command: [gh,\tpr\t]\t\n  deny: \"a\tb\"\n"))
	equal(t, err, nil)
	equal(t, rules, []client.Rule{{ID: "r", Command: []string{"gh", "pr"}, Deny: "a\tb"}})

	for _, text := range []string{"rules:\n-\tid: r\n", "rules:\n- {id: r,\ttool: Bash}\n", "rules: []\n\t\ngate:\t\n  rules:\t\n"} {
		_, err := policy.ParseRules([]byte(text))
		contains(t, fmt.Sprint(err), "a tab cannot stand here")
	}
}

func TestWhatOnlyLooksLikeATypoIsRead(t *testing.T) {
	t.Parallel()
	for _, match := range []string{
		`command: [psql, -c, "DROP TABLE users"]`, `command: ["/Applications/My Tools/ship", now]`, "slash_command: [/tools:cycle]",
		"tool: mcp__shop__*", "path: My Documents/plans", `path: "**/*.{pem,key}"`, `path: app/\[id\]`,
	} {
		_, err := policy.ParseRules(ruleThat(match))
		equal(t, err, nil)
	}
	for _, test := range []string{"is: Claude Code", `in: ["a b", "c, d"]`, `matches: ["curl * | sh", "v1.*"]`} {
		parse(t, string(stepWhen(test)))
	}
}
