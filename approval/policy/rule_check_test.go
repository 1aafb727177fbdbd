package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
)

// ruleFile has one rule to a line from line 2, named r0, r1 and so on. Each denies unless it allows.
func ruleFile(rules string) []byte {
	text := "rules:\n"
	for i, rule := range strings.Split(rules, " THEN ") {
		if !strings.Contains(rule, "allow:") {
			rule += ", deny: No."
		}
		text += fmt.Sprintf("- {id: r%d, %s}\n", i, rule)
	}
	return []byte(text)
}

func TestCheckFindsRulesWithNoEffectWhichStillLoad(t *testing.T) {
	t.Parallel()
	const shadowed = `line 3: rule "r1" never applies, since rule "r0"`
	for rules, want := range map[string]string{
		"command: [terraform] THEN command: [terraform, destroy]":               shadowed,
		"command: [terraform], allow: true THEN match: terraform destroy":       shadowed,
		"command: [curl, -X, DELETE] THEN command: [curl, -X, DELETE, -k]":      shadowed,
		"match: terraform|tofu ... rm THEN command: [tofu, state, rm]":          shadowed,
		"match: aws * delete-* THEN match: aws rds delete-db-* --force":         shadowed,
		"match: curl -X|--request=DELETE|PUT THEN match: curl -X=PUT":           shadowed,
		"detect: git-push THEN command: [git, push, --force]":                   shadowed,
		"detect: opaque-command THEN detect: opaque-command":                    shadowed,
		"tool: mcp__shop__* THEN tool: mcp__shop__refund":                       shadowed,
		"mcp: ... delete THEN mcp: delete file":                                 shadowed,
		`tool: "*" THEN path: db`:                                               shadowed,
		`path: db THEN path: "db/**/*.sql"`:                                     shadowed,
		`path: "**/*.sql" THEN path: db/schema.sql`:                             shadowed,
		"slash_command: [cycle, ship] THEN slash_command: [/Ship]":              shadowed,
		"match: a x THEN match: a y THEN match: [a y, a x]":                     `line 4: rule "r2" never applies`,
		"command: [STAGE=prod, make]":                                           "a variable is no program",
		"tool: mcp__shop":                                                       "mcp__shop__*",
		"match: helm uninstall --purge, unless: uninstall":                      "covers all that it does",
		"match: a THEN command: [npm, publish], allow: true":                    `rule "r1" allows nothing`,
		"detect: recursive-delete, except_paths: [/tmp]":                        "only inside the project",
		"detect: recursive-delete, except_paths: [~/.cache]":                    "only inside the project",
		`detect: recursive-delete, except_paths: ["**/dist", web/dist]`:         "adds nothing",
		`path: db/migrations, except_paths: ["*.md"]`:                           "excepts nothing",
		"path: db/migrations, except_paths: [db/seeds]":                         "excepts nothing",
		"path: db/migrations, except_paths: [db]":                               "excepts all of its path",
		"path: db, except_paths: [db/seeds] THEN path: db/migrations":           shadowed,
		"detect: recursive-delete THEN detect: recursive-delete, allow: true":   shadowed,
		"match: a, unless: --help THEN match: a b, unless: [--help, --dry-run]": shadowed,
	} {
		_, err := policy.ParseRules(ruleFile(rules))
		equal(t, err, nil)
		_, err = policy.CheckOwnRules(ruleFile(rules))
		contains(t, fmt.Sprint(rules, ": ", err), want)
	}
}

func TestCheckAcceptsRulesThatCanApply(t *testing.T) {
	t.Parallel()
	for _, rules := range []string{
		"command: [terraform, plan], allow: true THEN command: [terraform]",
		"command: [git, push, --force] THEN detect: git-push",
		"detect: git-push THEN command: [git, push, --dry-run]",
		"command: [curl, -X, DELETE] THEN command: [curl, -X, PUT]",
		"match: kubectl delete, where: kubernetes THEN match: kubectl delete",
		"match: helm, unless: list THEN match: helm list",
		"match: gcloud delete THEN match: gcloud ... delete",
		"match: vercel $ THEN match: vercel rm",
		"match: a x THEN match: [a x, a y]",
		"mcp: delete THEN match: shopctl delete",
		"tool: Write, input: {mode: force} THEN tool: Write",
		`path: db, except_paths: ["**/*.md"] THEN path: db/docs`,
		`path: "a/*/b" THEN path: "a/**/b"`,
		`path: "*.sql" THEN path: "**/*.sql"`,
		`path: "**/migrations", except_paths: [vendor]`,
		`detect: recursive-delete, except_paths: [dist, "**/node_modules"] THEN detect: recursive-delete`,
	} {
		if _, err := policy.CheckOwnRules(ruleFile(rules)); err != nil {
			t.Errorf("%s: %v", rules, err)
		}
	}
	for _, starter := range [][]byte{policy.Starter("dev"), []byte(strings.NewReplacer("$PERSON", "dev", "$CHANNELS\n", "").Replace(read(t, "starter_released.yaml")))} {
		_, err := policy.CheckPolicyRules(starter)
		equal(t, err, nil)
	}
}

func TestFaultsInPatternsSayWhatToWrite(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]string{
		"match: --force":                        "names no program",
		"match: ./deploy.sh prod":               "leave out its folder",
		"match: helm uninstall | delete":        "empty alternative",
		"match: curl -X=DELETE|--request=PUT":   "put all names first",
		"match: docker rm|--rm":                 "mixes words and flags",
		"match: gcloud ...":                     "a word must follow",
		"match: vercel $ deploy":                "no word can follow",
		"match: git push –force":                "long dash",
		"match: psql -c 'DROP TABLE'":           "write * for a space",
		"match: a, valued: namespace":           "is not a flag",
		"match: a, where: kubernets":            `did you mean "kubernetes"`,
		"match: a, where: url, allow: true":     "cannot go with `allow`",
		"match: a, sql: drop|truncate":          "unknown kind of statement",
		"mcp: delete_file":                      "put spaces between them",
		"command: [a], unless: --help":          "applies only with `match` or `mcp`",
		"match: a, input: {a: b}":               "applies only with `tool` or `mcp`",
		"path: a, examples: {ask: [touch a]}":   "`examples` applies only with",
		`match: a, consequence: "drop {table}"`: "the only braces",
		"detect: git/nothing":                   "unknown detector",
	} {
		_, err := policy.ParseRules(ruleFile(rule))
		contains(t, fmt.Sprint(rule, ": ", err), "line 2", want)
	}
}

func TestConsequenceCountsInEachLanguage(t *testing.T) {
	t.Parallel()
	rule := client.Rule{Consequence: map[string]string{"en": "delete {n:file|files}", "ru": "удалить {n:файл|файла|файлов}"}}
	for count, want := range map[int]string{1: "1 файл", 2: "2 файла", 5: "5 файлов", 11: "11 файлов", 21: "21 файл", 104: "104 файла", 112: "112 файлов"} {
		equal(t, policy.Consequence(rule, "ru-RU", count), "удалить "+want)
	}
	for count, want := range map[int]string{0: "files", 1: "1 file", 21: "21 files"} {
		equal(t, policy.Consequence(rule, "de", count), "delete "+want)
	}
	equal(t, policy.Consequence(client.Rule{}, "en", 1), "")
}
