package policy_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"assent/approval/policy"
)

// Each case is the webhooks of a policy, and what Redact leaves of them.
var redactions = [][2]string{
	{`- {url: https://a.example/T0KEN, secret_env: S}`, `- {url: https://a.example, secret_env: S}`},
	{`- {"url":"http://u:T0KEN@[::1]:8080/?T0KEN#T0KEN",secret_env: S}`, `- {"url":"http://[::1]:8080",secret_env: S}`},
	{`- {url: 'https://a.example/it''s/T0KEN', secret_env: S}`, `- {url: 'https://a.example', secret_env: S}`},
	{`- {url: "\x68ttps:\/\/a.example/\u00e9\"T0KEN", secret_env: S}`, `- {url: "https://a.example", secret_env: S}`},
	{`- {url: "https://a'b/T0KEN", secret_env: S}`, `- {url: "https://redacted.invalid", secret_env: S}`},
	{"- url:   HTTPS://a.example?T0KEN   # ours\n  secret_env: S", "- url:   https://a.example   # ours\n  secret_env: S"},
	{"- url: \"https://a.example/\\\n    T0KEN\"\n  secret_env: S", "- url: \"https://a.example\"\n  secret_env: S"},
	{"- url:\n    https://a.example/x\n    T0KEN\n  secret_env: S", "- url:\n    https://a.example\n  secret_env: S"},
	{"- url: >- # long\n    https://a.example/x\n    T0KEN\n\n  secret_env: S", "- url: >- # long\n    https://a.example\n\n  secret_env: S"},
	{"- secret_env: S\n  url: |-\n    https://a.example/T0KEN", "- secret_env: S\n  url: |-\n    https://a.example"},
	{
		"- {url: &u https://a.example/T0KEN, secret_env: S}\n- {url: *u, secret_env: T}",
		"- {url: &u https://a.example, secret_env: S}\n- {url: *u, secret_env: T}",
	},
	{
		"- {<<: {url: https://a.example/T0KEN, secret_env: S}, url: https://b.example/T0KEN}",
		"- {<<: {url: https://a.example, secret_env: S}, url: https://b.example}",
	},
	{
		"# Try (https://a.example/xT0KEN), see https://docs.example/hooks\n- {url: https://a.example/x, secret_env: S}\n- {url: https://a.example/xT0KEN, secret_env: S}",
		"# Try (https://a.example), see https://docs.example/hooks\n- {url: https://a.example, secret_env: S}\n- {url: https://a.example, secret_env: S}",
	},
	{`# - {url: "https://old.example/a,T0KEN", secret_env: S}`, `# - {url: "https://old.example", secret_env: S}`},
	{"#- url: old.example/T0KEN # gone\n# url: is the address", "#- url: https://redacted.invalid # gone\n# url: is the address"},
	{"# - url: >-\n#     https://old.example/T0KEN", "# - url: >-\n#     https://old.example"},
	{`- {url: "https://a.example/\u00e"T0KEN", secret_env: S}`, `- {url: "https://a.example", secret_env: S}`},
	{`- {url_env: U, secret_env: S}`, `- {url_env: U, secret_env: S}`},
}

const beforeWebhooks = `people: {dev: {name: "Zo\u00eb 'Ж' # 1"}}  	# кто
gate: {guarded_remotes: [{url: https://a.example/x.git}]}
webhooks:
`

func TestRedactKeepsOnlyTheSchemeAndHostOfAWebhook(t *testing.T) {
	t.Parallel()
	for _, c := range redactions {
		for _, saved := range []func(string) string{
			func(text string) string { return text },
			func(text string) string { return text + "\nauditors: [dev]\n" },
			func(text string) string { return "\uFEFF" + strings.ReplaceAll(text+"\n", "\n", "\r\n") },
			func(text string) string { return "---\r" + strings.ReplaceAll(text, "\n", "\r") },
		} {
			text, want := saved(beforeWebhooks+c[0]), saved(beforeWebhooks+c[1])
			equal(t, len(parse(t, want).Webhooks()), len(parse(t, text).Webhooks()))
			equal(t, string(policy.Redact([]byte(text))), want)
			equal(t, string(policy.Redact([]byte(want))), want)
		}
	}
}

func TestRedactLeavesTheStarterAlone(t *testing.T) {
	t.Parallel()
	equal(t, string(policy.Redact(policy.Starter("dev"))), string(policy.Starter("dev")))
}

func TestRedactWithholdsARefusedPolicy(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"webhooks: [{url: \"https://a.example/\nT0KEN",
		"webhook: [{uri: a.example/T0KEN}]",
		"\xff\xfeT\x000\x00K\x00E\x00N\x00",
	} {
		got := policy.Redact([]byte(text))
		equal(t, string(got), "# This policy cannot be read, so its text is withheld: it may hold secrets.\n")
		equal(t, policy.Redact(got), got)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add(read(f, "testdata/full.yaml"))
	for _, c := range redactions {
		f.Add(beforeWebhooks + c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		redacted := policy.Redact([]byte(text))
		equal(t, string(policy.Redact(redacted)), string(redacted))
		before, err := policy.Parse([]byte(text))
		if err != nil {
			return
		}
		after := parse(t, string(redacted))
		equal(t, after.People(), before.People())
		equal(t, len(after.Webhooks()), len(before.Webhooks()))
		for _, hook := range after.Webhooks() {
			if _, rest, _ := strings.Cut(hook.URL, "://"); strings.ContainsAny(rest, "@/?#") {
				t.Errorf("%q is left", hook.URL)
			}
		}
	})
}

func TestRedactFindsItsWayInAnyPolicyThatParses(t *testing.T) {
	t.Parallel()
	bits := []string{" ", "\t", "\n", "\n\n", "\n    ", "\r\n", "#", " # x\n", "'", "''", `"`, `\`, `\\`, `\"`, `\U0001F600`, `\x41`, "\\\n   ",
		"é", "\u00a0", "\u2028", "\uFEFF", "---\n", "\n...\n", "%YAML 1.2\n---\n", "&a ", ",", ":", "-", "|", ">", "|2-", "+", "~", "?", "%"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		text := beforeWebhooks + redactions[random.IntN(len(redactions))][0]
		for range 1 + random.IntN(2) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + bits[random.IntN(len(bits))] + text[at:]
		}
		before, err := policy.Parse([]byte(text))
		if err != nil {
			continue
		}
		redacted := policy.Redact([]byte(text))
		after, err := policy.Parse(redacted)
		if err != nil || !reflect.DeepEqual(after.People(), before.People()) || !bytes.Equal(policy.Redact(redacted), redacted) {
			t.Fatalf("%q becomes %q: %v", text, redacted, err)
		}
	}
}

func TestRedactPersonTakesOnlyTheirAccounts(t *testing.T) {
	t.Parallel()
	const text = "\uFEFFpeople:\r\n  ana: {name: Ana, telegram: 1001, \"slack\": 'U0ANA'} # was 77, not 770\r\n  ben:\r\n    telegram: 10010\r\n" +
		"  chen:\r\n    email: >-\r\n      Chen@example.com\r\n    git: [chen, chen@EXAMPLE.com]\r\n# ask chen@EXAMPLE.com\r\n"
	for person, oldAndNew := range map[string][]string{
		"ana":    {"1001,", "redacted,", "U0ANA", "redacted", "77,", "redacted,"},
		"chen":   {"Chen@example.com", "redacted", "chen@EXAMPLE.com", "redacted", "77,", "redacted,"},
		"nobody": {"77,", "redacted,"},
	} {
		redacted := policy.RedactPerson([]byte(text), person, []string{"77"})
		equal(t, string(redacted), strings.NewReplacer(oldAndNew...).Replace(text))
		left, _ := parse(t, string(redacted)).Person(person)
		equal(t, len(left.Accounts), 0)
	}
}

func TestRetentionIsOffUnlessItIsAWeekOrMore(t *testing.T) {
	t.Parallel()
	equal(t, parse(t, small).Retention(), 0)
	p := parse(t, small+"retention: 400d\n")
	equal(t, p.Retention(), 400*24*time.Hour)
	contains(t, p.Notices(), "erased for good 400d after")
	_, err := policy.Parse([]byte(small + "retention: 400m\n"))
	contains(t, err, "`retention` is under 7d")
}
