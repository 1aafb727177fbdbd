package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
)

const pushAction = "push the branch to the remote repository"

// released returns the first release's starter with its commented team switched on, and with edits in pairs.
func released(t *testing.T, edits ...string) string {
	t.Helper()
	text := strings.NewReplacer("$PERSON", "dev", "$CHANNELS\n", "", "\n#   assent", "\n# assent", "\n#  ", "\n  ", "\n#groups", "\ngroups").
		Replace(read(t, "starter_released.yaml"))
	for i := 0; i < len(edits); i += 2 {
		contains(t, text, edits[i])
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	return text
}

// withRule adds a rule to the end of the released starter's.
func withRule(rule string) []string {
	return []string{"  budget:\n", "    - " + rule + "\n  budget:\n"}
}

func withPacks(packs string) []string {
	return []string{"\ngate:\n", "\ngate:\n  packs: " + packs + "\n"}
}

// found is a gate's request with these findings, and with more values in pairs.
func found(findings string, more ...string) client.Slots {
	values := client.Slots{"agent": "Claude Code", "project": "shop", "tool": "Bash", "target": "x", client.SlotFindings: findings}
	for i := 0; i < len(more); i += 2 {
		values[more[i]] = more[i+1]
	}
	return values
}

func card(t *testing.T, p *policy.Policy, name string, values client.Slots, language string) string {
	t.Helper()
	a := action(t, p, name)
	q := a.Questions(check(t, a, values), nil).In(language)
	var b strings.Builder
	for _, span := range q.Spans {
		if span.Value {
			span.Text = "‹" + span.Text + "›"
		}
		b.WriteString(span.Text)
	}
	for _, f := range q.Fields {
		fmt.Fprintf(&b, "\n%s: %s", f.Label, f.Text)
	}
	return b.String()
}

func chainOf(t *testing.T, p *policy.Policy, name string, values client.Slots) string {
	t.Helper()
	a := action(t, p, name)
	steps, err := p.Chain(a, check(t, a, values), "dev", nil)
	equal(t, err, nil)
	return asked(steps)
}

func TestTheSentenceSaysWhatACallWouldDo(t *testing.T) {
	t.Parallel()
	p := parse(t, released(t, withRule(`{id: tf, command: [terraform, destroy], ask: agent-tool-call}
    - {id: wipe, tool: wipe, ask: agent-tool-call, consequence: {en: "wipe {n:disk|disks}", ru: "стереть {n:диск|диска|дисков}"}}`)...))
	for _, c := range []struct {
		values client.Slots
		en, ru string
	}{
		{found("wipe\t3"), "wipe 3 disks", "стереть 3 диска"},
		{found("tf"), "run ‹terraform destroy›", "выполнить ‹terraform destroy›"},
		{found("merge", "action", "merge a pull request"), "merge a pull request", "влить пул-реквест"},
		{found(client.PushBranch, "action", pushAction, "branch", "fix", "force", "false"), "push the branch ‹fix›", "отправить ветку ‹fix›"},
		{found(client.PushDelete, "action", pushAction, "branch", "fix", "force", "true"), "delete the remote branch ‹fix›", "удалить ветку ‹fix› на сервере"},
		{found(client.PushForce, "action", pushAction, "force", "true"), "overwrite commits or tags in a remote repository", "перезаписать коммиты или теги на сервере"},
		{found("ours\t\tread a file"), "‹read a file›", "‹read a file›"},
		{found("git/of-a-newer-gate"), "do something that the rule ‹git/of-a-newer-gate› asks about", "выполнить действие, о котором спрашивает правило ‹git/of-a-newer-gate›"},
		{found("wipe\t1\ntf\ntf\nmerge"), "wipe 1 disk, run ‹terraform destroy› and merge a pull request", "стереть 1 диск, выполнить ‹terraform destroy› и влить пул-реквест"},
	} {
		equal(t, card(t, p, "agent-tool-call", c.values, "en"), "‹Claude Code› in ‹shop› wants to "+c.en+".\nCommand: x")
		equal(t, card(t, p, "agent-tool-call", c.values, "ru"), "‹Claude Code› в проекте ‹shop› хочет "+c.ru+".\nКоманда: x")
	}
	equal(t, card(t, p, "agent-tool-call", client.Slots{"agent": "Cursor", client.SlotFindings: "a\t\tw\nb\t\tx\nc\t\ty\nd\t\tz"}, "en"),
		"‹Cursor› wants to ‹w›, ‹x› and do more, as listed below.\nIt would: w\nx\ny\nz")
}

func TestEveryPackRuleIsWordedByTheHost(t *testing.T) {
	t.Parallel()
	p := parse(t, released(t))
	for _, pack := range policy.Packs() {
		for _, rule := range pack.Rules {
			for _, language := range []string{"en", "ru"} {
				contains(t, card(t, p, "agent-tool-call", found(rule.ID+"\t3"), language), " "+policy.Consequence(rule, language, 3)+".\n")
			}
		}
	}
}

func TestFieldsGoFromWhatIsAtStakeToTheRule(t *testing.T) {
	t.Parallel()
	p := parse(t, released(t))
	fields := func(values client.Slots) string {
		_, rest, _ := strings.Cut(card(t, p, "agent-tool-call", values, "en"), "\n")
		return rest
	}
	equal(t, fields(found("git/x", client.SlotRules, "git/x, merge", client.SlotMachine, "laptop", client.SlotFolder, "~/shop", "force", "false",
		"action", "merge a pull request", client.SlotScript, "make clean", client.SlotPart, "rm a", client.SlotCluster, "prod", client.SlotAtStake, "a")),
		"At stake: a\nCluster: prod\nCommand: x\nThe part that matters: rm a\nThrough the script: make clean\nFolder: ~/shop\nMachine: laptop\nRules: git/x, merge")
	contains(t, fields(found("git/x", "target", strings.Repeat("x", 501), client.SlotPart, "rm a")), "The part that matters: rm a\nCommand: xxx")
	equal(t, fields(found("git/x", "tool", "mcp__db__drop")), "Tool: mcp__db__drop\nInput: x")
	equal(t, fields(found("git/x", "tool", "Write", client.SlotChange, "-a\n+b")), "File: x\nChange: -a\n+b")
	equal(t, fields(found("git/x", "force", "true", "action", pushAction)), "Forced: yes\nCommand: x\nAction: "+pushAction)
}

func TestATeamsWordingsAreKeptWhereTheyAreTrue(t *testing.T) {
	t.Parallel()
	p := parse(t, released(t, `- "{agent} wants to {action}."`, `- "May {agent} {action}?"`))
	contains(t, card(t, p, "agent-tool-call", found(client.PushBranch, "action", pushAction), "en"), "May ‹Claude Code› ‹"+pushAction+"›?")
	for _, findings := range []string{client.PushDelete, "git/x", client.PushBranch + "\nopaque-command"} {
		contains(t, card(t, p, "agent-tool-call", found(findings, "action", pushAction), "en"), "‹shop› wants to ")
	}

	p = parse(t, small+"gate: {packs: {databases: {ask: pay}}}")
	contains(t, card(t, p, "pay", found("databases/x\t\tdrop it", "sum", "5"), "en"), "‹5›", "\nIt would: drop it")
	contains(t, card(t, p, "pay", found("databases/x\t\tdrop it"), "ru"), "хочет ‹drop it›")
}

func TestAnyAgentIsNamedTrulyAndSkipsNoStep(t *testing.T) {
	t.Parallel()
	p := parse(t, released(t, "branch: {matches", "agent: {in: [Claude Code, Codex]}\n          branch: {matches"))
	contains(t, card(t, p, "agent-command-start", client.Slots{"agent": "Cursor", "command": "/cycle", "started_by": "agent"}, "en"), "‹Cursor› wants")
	contains(t, chainOf(t, p, "agent-tool-call", found(client.PushBranch, "action", pushAction, "agent", "Cursor")), "review")
	equal(t, chainOf(t, p, "agent-tool-call", found(client.PushBranch, "action", pushAction, "agent", "git")), "developer:dev")
}

// actionSlotForms returns policies whose `action` slot is required, optional, and has a default.
func actionSlotForms(t *testing.T) []*policy.Policy {
	t.Helper()
	const required = "        required: true\n"
	return []*policy.Policy{
		parse(t, released(t)),
		parse(t, released(t, required, "", "{agent} wants to {action}.", "Go?", "{agent} хочет {action}.", "Да?")),
		parse(t, released(t, required, "        default: "+pushAction+"\n")),
	}
}

func TestAFindingSkipsOnlyStepsThatAreForOtherActions(t *testing.T) {
	t.Parallel()
	const alone, reviewed = "developer:dev", "developer:dev review:teammate,team-lead"
	policies := actionSlotForms(t)
	for findings, want := range map[string][3]string{
		"git/x":           {alone, alone, alone},
		"ours":            {alone, reviewed, reviewed},
		"git/x\nours":     {alone, reviewed, reviewed},
		client.PushBranch: {reviewed, reviewed, reviewed},
	} {
		for i, p := range policies {
			equal(t, findings+": "+chainOf(t, p, "agent-tool-call", found(findings)), findings+": "+want[i])
		}
	}
	_, err := action(t, policies[0], "agent-tool-call").Check(found(" \n"))
	contains(t, err, `slot "action" needs a value`)
}

func TestSameStepsAgreesWithTheHost(t *testing.T) {
	t.Parallel()
	var requests []client.Slots
	for _, findings := range []string{"git/x", "ours", client.PushBranch, "git/x\n" + client.PushBranch} {
		for _, action := range []string{"", pushAction, "change the approval settings"} {
			for _, branch := range []string{"", "main", "fix"} {
				requests = append(requests, found(findings, "action", action, "branch", branch))
			}
		}
	}
	for i, p := range actionSlotForms(t) {
		rules := p.Gate([]string{"agent-tool-call"})
		for _, a := range requests {
			for _, b := range requests {
				want := chainOf(t, p, "agent-tool-call", a) == chainOf(t, p, "agent-tool-call", b)
				if policy.SameSteps(rules, "Agent-Tool-Call", a, b) != want {
					t.Fatalf("under policy %d, SameSteps(%v, %v) is not %t", i, a, b, want)
				}
			}
		}
		equal(t, policy.SameSteps(rules, "unknown", requests[0], requests[0]), false)
	}
}

func TestNoGrantCoversAPacksFindingOrASecondOne(t *testing.T) {
	t.Parallel()
	a := action(t, parse(t, released(t, "    max_ttl: 1h\n", "    max_ttl: 1h\n    grant: {for: 30m, scope: [project]}\n")), "agent-tool-call")
	for findings, want := range map[string]bool{
		client.PushBranch: true, "ours": true,
		client.PushDelete: false, "git/x": false, client.PushBranch + "\ngit/x": false, client.PushBranch + "\nours": false,
	} {
		if offered := a.Offer(check(t, a, found(findings, "force", "false"))) != nil; offered != want {
			t.Errorf("%q: a grant is offered: %t", findings, offered)
		}
	}
}

func TestALongCallIsTakenUpToItsLimit(t *testing.T) {
	t.Parallel()
	a := action(t, parse(t, released(t)), "agent-tool-call")
	check(t, a, found("git/x", "target", strings.Repeat("x", 200_000), client.SlotChange, strings.Repeat("y", 200_000)))
	_, err := a.Check(found("git/x", client.SlotChange, strings.Repeat("y", 200_001)))
	contains(t, err, "at most 200000 characters")
	_, err = a.Check(found("git/x", client.SlotAtStake, strings.Repeat("y", 512<<10)))
	contains(t, err, "512 KiB")
}
