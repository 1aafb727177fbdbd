package edit_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/policy/edit"
)

type change func([]byte) (edit.Result, error)

func add(people ...string) change {
	return func(text []byte) (edit.Result, error) { return edit.AddPeople(text, people...) }
}

func remove(people ...string) change {
	return func(text []byte) (edit.Result, error) { return edit.RemovePeople(text, people...) }
}

func protect(branches ...string) change {
	return func(text []byte) (edit.Result, error) { return edit.ProtectProduction(text, branches...) }
}

// edited makes each change, and checks that repeating it changes nothing.
func edited(t *testing.T, text string, changes ...change) string {
	t.Helper()
	for _, change := range changes {
		first, err := change([]byte(text))
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		if (string(first.Text) == text) != (len(first.Changes) == 0) {
			t.Fatalf("it reports %q, and gives:\n%s", first.Changes, first.Text)
		}
		text = string(first.Text)
		if again, err := change(first.Text); err != nil || string(again.Text) != text || len(again.Changes) > 0 {
			t.Fatalf("a repeat gives %v, %q:\n%s", err, again.Changes, again.Text)
		}
	}
	return text
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// starter is today's, with each old text replaced by the new one after it.
func starter(oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(string(policy.Starter("lead")))
}

func released() string {
	return strings.NewReplacer("$PERSON", "lead", "$CHANNELS\n", "").Replace(string(must(os.ReadFile("../starter_released.yaml"))))
}

// asSaved returns the starters as people and their tools save them.
func asSaved() map[string]string {
	var data yaml.MapSlice
	if err := yaml.UnmarshalWithOptions([]byte(released()), &data, yaml.UseOrderedMap()); err != nil {
		panic(err)
	}
	return map[string]string{
		"starter":       starter(),
		"inbox starter": string(policy.InboxStarter("lead")),
		"released":      released(),
		"BOM and CRLF":  "\uFEFF" + strings.ReplaceAll(released(), "\n", "\r\n"),
		"CR":            starter("\n", "\r"),
		"mixed ends":    starter("{}\n", "{}\r\n"),
		"no last end":   strings.TrimSuffix(released(), "\n"),
		"trailing":      starter("]\n", "]  \n", "}\n", "} \n"),
		"marked":        "%YAML 1.2\n---\n" + starter() + "...\n",
		"reformatted":   string(must(yaml.Marshal(data))),
		"wide":          string(must(yaml.MarshalWithOptions(data, yaml.Indent(4), yaml.IndentSequence(true)))),
		"JSON":          string(must(yaml.MarshalWithOptions(data, yaml.JSON()))),
	}
}

// asked returns the people of each step, as "a | b,c".
func asked(t *testing.T, p *policy.Policy, requester, finding string, slots ...string) string {
	t.Helper()
	login, allowed := p.LoginClient(client.LoginPrefix+"1", requester)
	name, raw := "agent-tool-call", map[string]string{client.SlotFindings: finding}
	if pack, _, _ := strings.Cut(finding, "/"); slices.Contains(policy.PackNames(), pack) {
		name = p.Gate(login.Actions).Packs[pack]
	}
	a, found := p.Action(name)
	if !allowed || !found || !p.MayAsk(login.Actions, a) {
		t.Fatalf("%s cannot ask about %s", requester, finding)
	}
	for pair := range slices.Chunk(slots, 2) {
		raw[pair[0]] = pair[1]
	}
	var steps []string
	for _, step := range must(p.Chain(a, must(a.Check(raw)), requester, nil)) {
		steps = append(steps, strings.Join(step.People, ","))
	}
	return strings.Join(steps, " | ")
}

func askedOfPush(t *testing.T, p *policy.Policy, requester, branch string) string {
	t.Helper()
	return asked(t, p, requester, client.PushBranch, "action", "push the branch to the remote repository", "branch", branch)
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestProductionNeedsSomeoneElseHoweverTheFileWasSaved(t *testing.T) {
	t.Parallel()
	for name, text := range asSaved() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := must(policy.Parse([]byte(edited(t, text, add("ana", "gone"), protect(), add("ben"), remove("gone"), protect("refs/heads/live")))))
			for requester, others := range map[string]string{"lead": "ana,ben", "ana": "lead,ben", "ben": "lead,ana"} {
				both := requester + " | " + others
				for _, branch := range []string{"main", "release/2", "live", ""} {
					equal(t, askedOfPush(t, p, requester, branch), both)
				}
				equal(t, asked(t, p, requester, "clusters/container-volumes\nclusters/infrastructure-apply"), both)
				equal(t, askedOfPush(t, p, requester, "feature"), requester)
				equal(t, asked(t, p, requester, "git/uncommitted-changes"), requester)
				equal(t, asked(t, p, requester, "opaque-command", "action", "run a command that cannot be checked in advance"), requester)
			}
			equal(t, strings.Join(slices.Concat(p.Unaskable(), p.Notices()), "\n"), "")
		})
	}
}

// A new rule in one of these packs fails this test until someone has decided on which side it belongs.
func TestEachRuleOfThePacksIsLocalOrNeedsASecondApprover(t *testing.T) {
	t.Parallel()
	p := must(policy.Parse([]byte(edited(t, starter(), add("ana"), protect()))))
	local := []string{
		"files", "git", "system", "general",
		"clusters/container-volumes", "clusters/container-prune", "clusters/virtual-machine", "tools/send", "tools/destructive-hint",
	}
	for _, pack := range policy.Packs() {
		for _, rule := range pack.Rules {
			want := "ana | lead"
			if slices.Contains(local, pack.Name) || slices.Contains(local, rule.ID) {
				want = "ana"
			}
			equal(t, rule.ID+": "+asked(t, p, "ana", rule.ID), rule.ID+": "+want)
		}
	}
}

func TestEditsOnlyInsertAndKeepTheLineEnds(t *testing.T) {
	t.Parallel()
	for name, text := range asSaved() {
		after := edited(t, text, add("ana"), protect())
		rest := text
		for i := range len(after) {
			rest = strings.TrimPrefix(rest, after[i:i+1])
		}
		if rest != "" {
			t.Errorf("%s lost text at %.40q", name, rest)
		}
		if name == "BOM and CRLF" {
			equal(t, after, "\uFEFF"+strings.ReplaceAll(edited(t, released(), add("ana"), protect()), "\n", "\r\n"))
		}
		equal(t, edited(t, after, add("ben", "007", "null", "@x", "Зоя"), remove("007", "Зоя", "ben", "@x", "null")), after)
	}
}

const someAction = "\nactions: {go: {wordings: {en: [\"G\\u00f6 \\\"on\\\"\", 'It''s go']}, steps: [{name: s, approvers: [requester]}]}}\n"

func TestLayoutIsKept(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, added, removed string }{
		{
			"people:\n    a:\n        name: Анна # ours\n    b:\n# the end\ngroups:\n    team:\n    - a # first\n    - b",
			"people:\n    a:\n        name: Анна # ours\n    b:\n    c: {}\n# the end\ngroups:\n    team:\n    - a # first\n    - b\n    - c",
			"people:\n    b:\n    c: {}\n# the end\ngroups:\n    team:\n    - b\n    - c",
		},
		{
			"people: {b: {name: \"Б, }\"}, a: {}}\ngroups: { team: [ \"a\", b, a ] } # all\nauditors: [a]",
			"people: {b: {name: \"Б, }\"}, a: {}, c: {}}\ngroups: { team: [ \"a\", b, a, c ] } # all\nauditors: [a]",
			"people: {b: {name: \"Б, }\"}, c: {}}\ngroups: { team: [ b, c ] } # all\nauditors: []",
		},
		{
			"\uFEFFpeople:\n  a: {}\n\n  b:\n    name: >-\n      Bea\n\ngroups:\n  team: [\n    a,\n    b, # new\n  ]",
			"\uFEFFpeople:\n  a: {}\n\n  b:\n    name: >-\n      Bea\n\n  c: {}\n\ngroups:\n  team: [\n    a,\n    b, c, # new\n  ]",
			"\uFEFFpeople:\n\n  b:\n    name: >-\n      Bea\n\n  c: {}\n\ngroups:\n  team: [\n    b, c, # new\n  ]",
		},
		{
			"people:\n  a: {}\ngroups: # none yet",
			"people:\n  a: {}\n  c: {}\ngroups: # none yet\n  team: [c]",
			"people:\n  c: {}\ngroups: # none yet\n  team: [c]",
		},
	} {
		equal(t, edited(t, c.before+someAction, add("c")), c.added+someAction)
		equal(t, edited(t, c.added+someAction, remove("a")), c.removed+someAction)
	}
	equal(t, edited(t, someAction+"people:\n  a: {}", add("c")), someAction+"people:\n  a: {}\n  c: {}\n\ngroups:\n  team: [c]")
}

func TestNobodyUnnamedGainsARight(t *testing.T) {
	t.Parallel()
	withAuditor := starter("  lead: {}\n", "  lead: {}\n  auditor: {}\n")
	p := must(policy.Parse([]byte(edited(t, withAuditor, add("ana"), protect()))))
	equal(t, askedOfPush(t, p, "ana", "main"), "ana | lead")

	p = must(policy.Parse([]byte(edited(t, withAuditor+"groups: {team: [auditor]}\n", add("ana")))))
	equal(t, strings.Join(p.LoginPeople(), ","), "lead,ana")
}

func TestProtectKeepsWhatTheAuthorChose(t *testing.T) {
	t.Parallel()
	text := edited(t, starter("\ngate:\n", "\ngate:\n  packs: {cloud: off, databases: {approvers: [lead]}, clusters: on}\n",
		"    max_ttl: 1h\n", "    max_ttl: 1h\n    channels: [web]\n    passkey: required\n"), add("ana", "ben"))
	result := must(edit.ProtectProduction([]byte(text)))
	equal(t, strings.Join(result.Notes, "\n"),
		"The pack databases is left as the policy has it: databases: {approvers: [lead]}\nThe pack cloud is left as the policy has it: cloud: off")
	p := must(policy.Parse(result.Text))
	equal(t, asked(t, p, "ana", "databases/drop"), "lead")
	equal(t, asked(t, p, "ana", "clusters/install"), "ana | lead,ben")
	if a, _ := p.Action("agent-production-change"); !a.RequiresPasskey() || !slices.Equal(a.Channels(), []string{"web"}) {
		t.Errorf("production changes are asked in other ways than the rest:\n%s", result.Text)
	}

	// Sending the packs to another action would drop this step.
	reviewed := strings.Replace(edited(t, starter(), add("ana", "ben")), "#      - name: review\n", "      - {name: all, approvers: [ben]}\n", 1)
	equal(t, edited(t, reviewed, protect()), reviewed)
}

func TestRefusalsNameTheCause(t *testing.T) {
	t.Parallel()
	pair := edited(t, starter(), add("ana"), protect())
	for _, c := range []struct {
		text   string
		change change
		want   string
	}{
		{starter("people:\n  #", "people:\n\t#", "  lead: {}", "\tlead: {}"), add("ana"), "indented with tabs"},
		{"\xff\xfep\x00e\x00", add("ana"), "save the file as UTF-8"},
		{starter(), add("ana,ben"), "letters"},
		{starter(), add("x: {}\n  y"), "letters"},
		{starter(), add(""), "cannot name a person"},
		{starter(), add("Lead"), "differ only in letter case"},
		{starter(), add("requester"), "has its own meaning"},
		{starter(), add("team"), "both a person and a group"},
		{string(policy.Starter("team")), add("ana"), "a person is called team"},
		{starter("auditors: [lead]", "groups: {team: &all [lead]}\nauditors: *all"), add("ana"), "`team` uses a YAML anchor"},
		{starter("auditors: [lead]", "auditors: &all [lead]", "  people: [lead]", "  people: *all"), add("ana"), "`people` uses a YAML anchor"},
		{starter("auditors: [lead]", "groups: null"), add("ana"), "`groups` is written in a way"},
		{starter(), protect(), "two people in the group team"},
		{"people: {a: {}}" + someAction, protect(), "no action agent-tool-call"},
		{pair, protect("main|live"), "would be invalid"},
		{strings.Replace(edited(t, starter(), add("ana")), "      slots: {action: push the branch to the remote repository}\n", "", 1), protect(), "exactly these pushes"},
		{pair, remove("lead"), "names lead under `owner`"},
		{pair, remove("Ana"), "case-sensitive"},
		{pair, remove("ana"), "can never get an approval"},
		{strings.Replace(pair, "  ana: {}\n", "  ana: {}\n  auditor: {}\n", 1), remove("ana"), "nobody would be left to approve the production changes of lead"},
		{strings.Replace(pair, "approvers: [requester]", "approvers: [requester, ana]", 1), remove("ana"), "names ana under `approvers`"},
	} {
		if _, err := c.change([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
