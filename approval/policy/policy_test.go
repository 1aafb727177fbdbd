package policy_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/policy"
)

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parse(t testing.TB, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse:\n%v", err)
	}
	return p
}

func full(t testing.TB) *policy.Policy {
	t.Helper()
	return parse(t, read(t, "testdata/full.yaml"))
}

func action(t testing.TB, p *policy.Policy, name string) *policy.Action {
	t.Helper()
	a, found := p.Action(name)
	if !found {
		t.Fatalf("no action %q", name)
	}
	return a
}

func check(t testing.TB, a *policy.Action, raw map[string]string) policy.Values {
	t.Helper()
	v, err := a.Check(raw)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%q is missing from:\n%v", want, got)
		}
	}
}

func TestPeopleAndClientsAreReadWithTheirDefaults(t *testing.T) {
	t.Parallel()
	p := full(t)
	equal(t, p.People()[0], policy.Person{ID: "developer", Name: "developer", Accounts: []policy.Account{{"telegram", "1001"}}})
	manager, _ := p.Person("manager")
	equal(t, manager, policy.Person{
		ID: "manager", Name: "Engineering manager", Language: "ru",
		Accounts: []policy.Account{{"telegram", "1003"}, {"email", "manager@example.com"}},
	})
	equal(t, p.Clients()[1], policy.Client{
		ID: "git-server", SecretEnv: "GIT_SERVER_SECRET", NamesRequester: true,
		Actions: []string{"agent-tool-call"}, IdentityTypes: []string{"channel_user_id"},
	})
}

func TestActionSettings(t *testing.T) {
	t.Parallel()
	const m, h = time.Minute, time.Hour
	for settings, want := range map[string][]time.Duration{
		"":                          {5 * m, 30 * m, 15 * m},
		"ttl: 4h, use_within: 1d2h": {4 * h, 4 * h, 26 * h},
		"max_ttl: 2m":               {2 * m, 2 * m, 15 * m},
		`ttl: "90s", max_ttl: 7d`:   {90 * time.Second, 168 * h, 15 * m},
	} {
		a := action(t, parse(t, "actions: {Go: {wordings: {en: [Go]}, steps: [{name: s, approvers: [anyone]}], "+settings+"}}"), "gO")
		equal(t, []time.Duration{a.TTL(), a.MaxTTL(), a.UseWithin()}, want)
		equal(t, a.Name(), "Go")
		equal(t, a.Channels(), []string{"telegram", "slack", "teams"})
		equal(t, a.IgnoresWrongAccount(), false)
	}
	a := action(t, parse(t, edit(t, "ttl: 10m", "wrong_account: ignore\n    channels: [telegram]")), "pay")
	equal(t, a.IgnoresWrongAccount(), true)
	equal(t, a.Channels(), []string{"telegram"})
}

func TestTheWayAFileIsSavedChangesNothing(t *testing.T) {
	t.Parallel()
	text := read(t, "testdata/full.yaml")
	for name, saved := range map[string]string{
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"no last newline": strings.TrimSpace(text),
		"trailing spaces": strings.ReplaceAll(text, "\n", "  \n"),
		"document marks":  "--- " + text + "...\n",
		"quoted numbers":  strings.NewReplacer(": 1001", `: "1001"`, ": 64", ": '64'", "at_least: 100", `at_least: "100"`).Replace(text),
	} {
		if !reflect.DeepEqual(parse(t, saved), full(t)) {
			t.Errorf("%s gives another policy", name)
		}
	}
}

func TestScalarsKeepTheirSourceText(t *testing.T) {
	t.Parallel()
	values := []string{"no", "on", "True", "010", "1e3", "1.10", "1_000", "0x1F", ".inf", "2030-01-31"}
	a := action(t, parse(t, edit(t, "values: [card, wire]", "values: [card, "+strings.Join(values, ", ")+"]")), "pay")
	for _, value := range values {
		equal(t, check(t, a, map[string]string{"sum": "1", "via": value})["via"], value)
	}
}

func TestAnchorsAndMergeKeysShareSettings(t *testing.T) {
	t.Parallel()
	p := parse(t, `
actions:
  first: &base
    ttl: 1h
    wordings: {en: [Go]}
    steps: [{name: s, approvers: [anyone]}]
  same: *base
  longer:
    ttl: 2h
    <<: *base
`)
	equal(t, action(t, p, "same").Name(), "same")
	equal(t, action(t, p, "same").TTL(), time.Hour)
	equal(t, action(t, p, "longer").TTL(), 2*time.Hour)
}

func TestNoticesNameOpenSteps(t *testing.T) {
	t.Parallel()
	equal(t, parse(t, small).Notices(), nil)
	p := parse(t, "actions:\n  go:\n    wordings: {en: [Go]}\n    steps: [{name: s, approvers: [anyone]}]\n")
	equal(t, p.Notices(), []string{`line 4: action "go" can be approved by anyone who holds its link, the caller included`})
}

func TestOnlyTheInboxStarterListsTheWeb(t *testing.T) {
	t.Parallel()
	plain, inbox := parse(t, string(policy.Starter("owner"))), parse(t, string(policy.InboxStarter("owner")))
	equal(t, []bool{plain.Uses("web"), inbox.Uses("web"), inbox.IsAuditor("owner")}, []bool{false, true, true})
	equal(t, len(inbox.Notices()), 0)
}

func TestStarterWorksForOnePerson(t *testing.T) {
	t.Parallel()
	for _, person := range []string{"developer", "first.last", "null", "007", "разработчик", "@dev"} {
		p := parse(t, string(policy.Starter(person)))
		equal(t, p.Notices(), nil)
		equal(t, p.People(), []policy.Person{{ID: person, Name: person}})
		cli, _ := p.Client("cli")
		equal(t, cli.Actions, []string{"agent-tool-call", "agent-command-start", "agent-costly-run"})
		steps, err := p.Chain(action(t, p, "agent-tool-call"), nil, cli.Owner, nil)
		equal(t, err, nil)
		equal(t, asked(steps), "developer:"+person)
	}
}

func TestStarterWorksWithItsCommentsSwitchedOn(t *testing.T) {
	t.Parallel()
	lines := slices.Collect(strings.Lines(string(policy.Starter("developer"))))
	for i, line := range lines {
		if strings.HasPrefix(line, "#  ") && !strings.Contains(line, "assent policy") || line[0] == '#' && line[1] >= 'a' {
			lines[i] = line[1:]
		}
	}
	p := parse(t, strings.Join(lines, ""))
	steps, err := p.Chain(action(t, p, "agent-tool-call"), nil, "developer", nil)
	equal(t, err, nil)
	equal(t, asked(steps), "developer:developer review:teammate,team-lead")
}

func TestManualsExampleIsAValidPolicy(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(read(t, "../../docs/reference/policy.md"), "```yaml\n")
	example, _, _ := strings.Cut(rest, "```")
	var out strings.Builder
	raw := map[string]string{"service": "shop", "cost_usd": "40"}
	equal(t, parse(t, example).Explain(&out, "deploy", raw, "developer", ""), nil)
	contains(t, rest, out.String())
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{small, read(f, "testdata/full.yaml"), "a: &a [*a]\n<<: *a\n", "people: {a: |\n x\n}", "- - ? !"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := policy.Parse(text)
		if err == nil {
			equal(t, p.Explain(&strings.Builder{}, "", nil, "", ""), nil)
			return
		}
		for line := range strings.Lines(err.Error()) {
			if !strings.HasPrefix(line, "and ") && (!strings.HasPrefix(line, "line ") || !strings.Contains(line, "; ")) {
				t.Errorf("fault without a line or a fix: %q", line)
			}
		}
	})
}
