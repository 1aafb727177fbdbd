package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/server/servertest"
)

type shellInput struct {
	Command string `json:"command"`
}

type hookAnswer struct {
	Decision string     `json:"permissionDecision"`
	Reason   string     `json:"permissionDecisionReason"`
	Input    shellInput `json:"updatedInput"`
}

// propose starts Claude Code's hook for a script in the working copy.
func (c *clone) propose(script string) *process {
	c.t.Helper()
	payload, err := json.Marshal(struct {
		Event   string     `json:"hook_event_name"`
		Session string     `json:"session_id"`
		Dir     string     `json:"cwd"`
		Tool    string     `json:"tool_name"`
		Input   shellInput `json:"tool_input"`
	}{"PreToolUse", "one", filepath.Join(c.dir, "work"), "Bash", shellInput{script}})
	c.must(err)
	return c.start("sh", c.env, "-c", `"$0" gate hook --harness claude <"$1"`, binary, c.write("input.json", string(payload)))
}

func (c *clone) answerOf(hook *process) hookAnswer {
	c.t.Helper()
	var answer struct{ HookSpecificOutput hookAnswer }
	if json.Unmarshal([]byte(hook.exits(0).stdout.String()), &answer) != nil {
		c.t.Fatalf("the hook gave no answer: %s", hook)
	}
	return answer.HookSpecificOutput
}

// rewritten returns a script as the hook has it run.
func (c *clone) rewritten(script string) string {
	c.t.Helper()
	answer := c.answerOf(c.propose(script))
	if answer.Decision != "" || !strings.HasSuffix(answer.Input.Command, "\n"+script) {
		c.t.Fatalf("%s: want a prelude and no decision, got %+v", script, answer)
	}
	return answer.Input.Command
}

// asAgent runs a script the way Claude Code would.
func (c *clone) asAgent(script string) *process { return c.sh(c.rewritten(script)) }

func (c *clone) remoteRefs() string {
	return c.sh("git -C ../remote.git for-each-ref").exits(0).stdout.String()
}

func TestPushAfterOtherCommandsIsAskedAboutOnce(t *testing.T) {
	c := newClone(t)
	c.sh("echo 1 >price && git add . && git commit -m Price && git push -u origin main").exits(0)
	c.executable("work/test.sh", "#!/bin/sh\ngit commit --allow-empty -m 'Made by the tests'\n")
	for i, step := range []struct {
		script string
		card   []string
	}{
		{"echo 2 >price && git commit -am Dearer && git push", []string{"Dearer"}},
		{"git add -A && git commit -m Tests && git push -u origin HEAD 2>&1 | tail -1", []string{"Tests", "test.sh"}},
		{"./test.sh && git push", []string{"Made by the tests"}},
		{"git tag v1 && git push --tags", []string{"Create tag v1"}},
		{"git commit --allow-empty -m Two && git tag v2 && git push && git push --tags", []string{"Update branch main", "Create tag v2"}},
		{"git commit --allow-empty -m Three && git tag -am 3 v3 && git push --follow-tags && git push --tags", []string{"Three", "Create tag v3"}},
		{"git checkout -b x && git push -u origin x", []string{"Create branch x"}},
		{"git checkout -b y && { git push || git push -u origin $(git branch --show-current); }", []string{"Create branch y"}},
		{"git commit --amend --allow-empty -m Four && timeout 600 sh -c 'git push -f --no-verify'", []string{"FORCE branch y"}},
		{"git config alias.up push && git commit --allow-empty -m Five && git up", []string{"Five"}},
		{"git checkout main && git branch -d x && git push origin :x", []string{"DELETE branch x"}},
	} {
		before := c.remoteRefs()
		agent := c.asAgent(step.script)
		card := c.developer.NextCard()
		for _, text := range step.card {
			if !strings.Contains(card.Text, text) {
				t.Fatalf("%s: the card lacks %q:\n%s", step.script, text, card.Text)
			}
		}
		if c.remoteRefs() != before {
			t.Fatalf("%s: the remote changed before the approval", step.script)
		}
		card.Tap("Approve")
		agent.exits(0)
		if local := c.sh("git for-each-ref refs/heads refs/tags").exits(0).stdout.String(); local != c.remoteRefs() {
			t.Fatalf("%s: the remote has\n%swant\n%s", step.script, c.remoteRefs(), local)
		}
		c.wantQuestions(i + 1)
	}
	c.sh("git rev-parse --abbrev-ref y@{upstream}").exits(0, "origin/y")
}

func TestPushInAProjectsScriptIsAskedAboutWhenItIsReached(t *testing.T) {
	c := newClone(t)
	c.executable("work/release.sh", "#!/bin/sh\nset -e\ngit commit --allow-empty -m Release\ngit push origin \"$(git branch --show-current)\"\n")
	agent := c.asAgent("./release.sh")
	c.press("Approve", "Release")
	agent.exits(0)
	c.wantLanded(true)
}

func TestDenialStopsThePushAndWhatDependsOnIt(t *testing.T) {
	c := newClone(t)
	agent := c.asAgent("git commit --allow-empty -m More && git push --no-verify origin main && echo Deployed")
	c.press("Deny", "More")
	agent.exits(1, "denied", "commands before it have run").stdout.lacks("Deployed")
	c.wantLanded(false)
}

func TestNobodyIsAskedAboutAPushThatSendsNothing(t *testing.T) {
	c := newClone(t)
	c.asAgent("git commit -m Nothing && git push origin main").exits(1, "nothing to commit")
	c.asAgent("git tag v1 && git push").exits(1, "no upstream branch")
	c.asAgent("git fetch && git push origin origin/main:main").exits(0, "up-to-date")
	c.sh("git push origin main && git checkout -b old main~").exits(0)
	c.asAgent("git fetch && git push origin old:main").exits(1, "non-fast-forward")
	c.wantQuestions(0)
}

func TestCommitMadeDuringTheWaitDoesNotLeave(t *testing.T) {
	c := newClone(t)
	c.sh("git init --bare ../other.git && git push ../other.git main~:refs/heads/main").exits(0)
	before := c.remoteRefs()
	for _, meanwhile := range []string{"git commit --allow-empty -m Unseen", "git tag unseen", `git remote set-url origin "$HOME/other.git"`} {
		agent := c.asAgent("git commit --allow-empty -m Seen && git push --no-verify --tags origin main")
		card := c.developer.NextCard()
		c.sh(meanwhile).exits(0)
		card.Tap("Approve")
		agent.exits(1, "changed after they were checked")
	}
	if c.remoteRefs() != before {
		t.Errorf("the remote has %s", c.remoteRefs())
	}
	c.sh("git -C ../other.git log main").exits(0).stdout.lacks("Seen")
}

func TestLaterPushIsAskedAboutAgainIfItHasChanged(t *testing.T) {
	c := newClone(t)
	agent := c.asAgent("git tag v1 && git push origin main && git push --tags")
	card := c.developer.NextCard()
	c.sh("git tag v2").exits(0)
	card.Tap("Approve")
	c.press("Deny", "Create tag v2")
	agent.exits(1, "denied")
	if refs := c.remoteRefs(); strings.Contains(refs, "tags") {
		t.Errorf("the remote has %s", refs)
	}
}

func TestGitThatGoesRoundTheShimReachesNoRemote(t *testing.T) {
	c := newClone(t)
	c.set("USUAL_PATH=" + os.Getenv("PATH"))
	c.executable("work/node_modules/.bin/tool", "#!/bin/sh\nPATH=$USUAL_PATH git push origin main\n")
	c.asAgent("git fetch && PATH=$USUAL_PATH git push origin main").exits(128, "not allowed")
	c.asAgent("node_modules/.bin/tool && git push origin main").exits(128, "not allowed")
	script := c.rewritten("git fetch; git push origin main")
	c.must(os.RemoveAll(filepath.Join(c.dir, ".cache")))
	c.sh(script).exits(128, "not allowed")
	c.wantLanded(false)
}

func TestTestSuitePushesFreelyOnlyInItsTemporaryFolders(t *testing.T) {
	c := newClone(t)
	c.executable("work/node_modules/.bin/suite", `#!/bin/sh
set -e
git init --bare "$HOME/fixture.git" && git clone . "$HOME/fixture"
git -C "$HOME/fixture" push ../fixture.git main
git -C "$HOME/fixture" push "$ASSENT_URL/repository.git" main || true
git push origin main:refs/heads/from-the-suite
`)
	agent := c.asAgent("node_modules/.bin/suite && git push origin main")
	c.press("Deny", "from-the-suite")
	agent.exits(1, "transport 'http' not allowed", "denied")
	c.sh("git -C ../fixture.git log main").exits(0, "Add the feature")
	c.wantQuestions(1)

	agent = c.asAgent("git commit --allow-empty -m More && git -C ../fixture push ../remote.git main")
	c.press("Deny", "Add the feature")
	agent.exits(1, "denied")
	c.wantLanded(false)
}

func TestRepositorysOwnHooksRunAsTheyWouldHave(t *testing.T) {
	c := newClone(t)
	c.executable("work/.hooks/pre-push", "#!/bin/sh\necho \"$0 saw $1 $(cut -d' ' -f3) with $(git config core.hooksPath) as $(git config user.name)\"\n")
	c.executable("work/.hooks/reference-transaction", "#!/bin/sh\necho \"$1 $(cut -d' ' -f3)\" >>\"$HOME/updates\"\n")
	c.sh("git config core.hooksPath .hooks && mkdir sub").exits(0)
	c.guardClone()

	agent := c.asAgent("git tag v1 && cd sub && git -c user.name=Other push origin main")
	c.press("Approve")
	agent.exits(0, ".hooks/pre-push saw origin refs/heads/main with .hooks as Other")
	c.sh("cat ../updates").exits(0, "committed refs/remotes/origin/main")
	c.wantQuestions(1)

	agent = c.asAgent("git commit --allow-empty -m More && git push origin main && git push --no-verify --tags")
	c.press("Approve")
	agent.exits(0, "saw origin refs/heads/main").stdout.lacks("saw origin refs/tags")
	c.wantQuestions(2)

	c.executable("work/.hooks/pre-push", "#!/bin/sh\nexit 1\n")
	agent = c.asAgent("git commit --allow-empty -m Last && git push origin main")
	c.press("Approve")
	agent.exits(1)
	c.wantLanded(false)
}

func TestPushThatCannotBeAwaitedIsSentBack(t *testing.T) {
	c := newClone(t)
	wantSentBack := func(script, why string) {
		t.Helper()
		if a := c.answerOf(c.propose(script)); a.Decision != "deny" || !strings.Contains(a.Reason, why) || !strings.Contains(a.Reason, "the push by itself") {
			t.Errorf("%s: got %+v, want a refusal with %q", script, a, why)
		}
	}
	for _, push := range []string{
		"sudo -u deploy git push", "env -i git push", "exec -c git push", "ssh build git push", "docker exec app git push",
		"unset GIT_ALLOW_PROTOCOL; git push", "GIT_ALLOW_PROTOCOL=ssh git push",
	} {
		wantSentBack("git commit -am More && "+push, "another environment")
	}
	c.executable("work/release.sh", "#!/bin/sh\nsudo git push\n")
	wantSentBack("./release.sh", `The push is in "release.sh"`)
	c.rewritten("sudo make install && git push")

	c.must(os.Mkdir(filepath.Join(c.dir, ".claude"), 0o700))
	c.write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": [{"command": "format"}]}]}}`)
	c.rewritten("make && git push")
	c.write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "Edit|Bash", "hooks": [{"command": "shorten"}]}]}}`)
	wantSentBack("make && git push", "~/.claude/settings.json")
	c.wantQuestions(0)
}

func TestShimThatCannotAskSendsNothing(t *testing.T) {
	c := newClone(t)
	script := c.rewritten("git tag -f v1 && git push origin main")
	noLogin := slices.DeleteFunc(slices.Clone(c.env), func(v string) bool { return strings.HasPrefix(v, "ASSENT_") })
	c.start("sh", noLogin, "-c", "cd work && "+script).exits(1, "does not see the gate's login", "by itself, in a call of its own: git push origin main")
	c.must(c.host.Close())
	c.sh(script).exits(1, "by itself, in a call of its own")
	c.wantLanded(false)
}

func TestPushByItselfGoesOnWithAQuestionThatOutlastedTheCommand(t *testing.T) {
	c := newClone(t)
	c.host.Restart(servertest.WithPolicy(strings.Replace(pushPolicy, "      branch:", "      target: {type: text, max_length: 3000}\n      branch:", 1)))
	script := c.rewritten("git commit --allow-empty -m More && git push origin main")
	calls, err := filepath.Glob(filepath.Join(c.dir, ".cache/assent/shims/*/call.json"))
	c.must(err)
	text, err := os.ReadFile(calls[0])
	c.must(err)
	patience := func(d time.Duration) string { text, _ := json.Marshal(d); return string(text) }
	c.must(os.WriteFile(calls[0], []byte(strings.Replace(string(text), patience(8*time.Minute), patience(4*time.Second), 1)), 0o600))

	c.sh(script).exits(1, "waiting for a person", "run exactly: git push origin main")
	c.wantLanded(false)
	hook := c.propose("git push origin main")
	c.press("Approve", "More")
	if answer := c.answerOf(hook); answer.Decision != "allow" {
		t.Errorf("got %+v", answer)
	}
	c.wantQuestions(1)
}
