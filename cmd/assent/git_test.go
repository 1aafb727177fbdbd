package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/internal/self"
	"assent/server/servertest"
)

const pushPolicy = `
people:
  developer: {telegram: 1001, git: [dev, deploy-key-7]}
  reviewer: {telegram: 1002, git: [rev]}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [push]}
  git-server: {secret_env: SERVER_SECRET, names_requester: true, actions: [push]}
actions:
  push:
    slots:
      branch: {type: string, max_length: 256}
      remote: {type: string, max_length: 256}
      force: {type: boolean}
      commits: {type: text, max_length: 3000}
    wordings: {en: ["Push?"]}
    steps: [{name: own, approvers: [requester]}]
gate:
  rules: [{id: git-push, detect: git-push, ask: push}]
`

// A clone is a working copy with one commit to push, its bare remote, and a host.
type clone struct {
	*machine
	host      *servertest.Host
	developer *servertest.Phone
	remote    string
}

func newRepositories(t *testing.T) *clone {
	t.Helper()
	c := &clone{machine: newMachine(t)}
	c.remote = filepath.Join(c.dir, "remote.git")
	c.set("GIT_CONFIG_NOSYSTEM=1", "PUSHER=dev")
	c.write(".gitconfig", "[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n")
	c.start("sh", c.env, "-c", "git init -q --bare remote.git && git init -q work").exits(0)
	c.sh("git remote add origin \"$HOME/remote.git\" && git commit -q --allow-empty -m Begin && git push -q origin main && git commit -q --allow-empty -m 'Add the feature'").exits(0)
	return c
}

func newClone(t *testing.T) *clone {
	t.Helper()
	c := newRepositories(t)
	c.host = servertest.New(t, servertest.WithPolicy(pushPolicy))
	c.developer = c.host.Phone("developer")
	c.set("ASSENT_URL="+c.host.URL, "ASSENT_CLIENT_ID=agent", "ASSENT_CLIENT_SECRET="+servertest.Secret)
	return c
}

// sh runs a script in the working copy.
func (c *clone) sh(script string) *process {
	c.t.Helper()
	return c.start("sh", c.env, "-c", "cd work && "+script)
}

func (c *clone) guardClone() { c.assent("git", "install", "work").exits(0, "pre-push") }

// guardRemote returns the line for guarded_remotes.
func (c *clone) guardRemote(args ...string) string {
	c.t.Helper()
	args = append([]string{"git", "install", "--server", c.remote, "--pusher=env:PUSHER"}, args...)
	return c.start(binary, append(c.env[:len(c.env):len(c.env)], "ASSENT_CLIENT_ID=git-server"), args...).exits(0).stdout.await(`- (\{url.*)\n`)
}

func (c *clone) wantLanded(want bool) {
	c.t.Helper()
	tips := strings.Fields(c.sh("git rev-parse main && git -C ../remote.git rev-parse main").exits(0).stdout.String())
	if got := tips[0] == tips[1]; got != want {
		c.t.Fatalf("landed: %t, want %t", got, want)
	}
}

func (c *clone) wantQuestions(want int) {
	c.t.Helper()
	got := 0
	for _, event := range c.host.Events("") {
		if event == "created" {
			got++
		}
	}
	if got != want {
		c.t.Fatalf("%d questions, want %d", got, want)
	}
}

// press answers the developer's next card, which must show each text.
func (c *clone) press(label string, texts ...string) {
	c.t.Helper()
	card := c.developer.NextCard()
	for _, text := range texts {
		if !strings.Contains(card.Text, text) {
			c.t.Fatalf("the card lacks %q:\n%s", text, card.Text)
		}
	}
	card.Tap(label)
}

func (c *clone) executable(name, text string) {
	c.t.Helper()
	c.must(os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o700))
	c.must(os.Chmod(c.write(name, text), 0o700))
}

func TestPrePushAsksHoweverThePushWasStarted(t *testing.T) {
	c := newClone(t)
	c.guardClone()
	c.executable("ship", "#!/bin/sh\ngit push origin main\n")
	script := c.sh("../ship")
	script.stderr.await(linkPattern)
	c.press("Deny", "Add the feature")
	script.exits(1, "denied", "▄")
	c.wantLanded(false)

	alias := c.sh("git -c alias.up='push origin main' up")
	c.press("Approve")
	alias.exits(0)
	c.wantLanded(true)
	c.sh("git push origin main").exits(0, "up-to-date")
	c.wantQuestions(2)
}

func TestRemoteTakesOnlyWhatWasApprovedAndOnlyOnce(t *testing.T) {
	c := newClone(t)
	c.guardRemote()
	push := c.sh("git push --no-verify origin main")
	push.stderr.await(`remote: +https://t\.me/`)
	c.press("Deny", "Add the feature")
	push.exits(1, "denied", "pre-receive hook declined").stderr.lacks("\x00")
	c.wantLanded(false)

	push = c.sh("git push origin main")
	c.press("Approve")
	push.exits(0, "Waiting for")
	c.wantLanded(true)

	replay := c.sh("git -C ../remote.git update-ref refs/heads/main main~ && git push origin main")
	c.press("Deny")
	replay.exits(1)
	c.wantLanded(false)
}

func TestRemoteShowsTheCommitThatAReplaceRefHides(t *testing.T) {
	c := newClone(t)
	c.guardRemote("--ref", "main")
	c.sh(`git replace main "$(git commit-tree -p main~ -m Harmless main^{tree})" && git push origin 'refs/replace/*:refs/replace/*'`).exits(0)
	push := c.sh("git push origin main")
	c.press("Deny", "Add the feature")
	push.exits(1)
	c.wantLanded(false)
}

func TestRemoteGuardsOnlyItsRefsUnderAnyName(t *testing.T) {
	c := newClone(t)
	c.guardRemote("--ref", "main")
	c.sh("git push origin main:topic").exits(0)
	c.wantQuestions(0)
	push := c.sh("git -C ../remote.git symbolic-ref refs/heads/master refs/heads/main && git push origin main:master")
	c.press("Deny", "Branch: main")
	push.exits(1)
	c.wantLanded(false)
}

func TestRemoteRefusesWhatItCannotAskAbout(t *testing.T) {
	c := newClone(t)
	c.guardRemote()
	c.sh("PUSHER=stranger git push origin main").exits(1, `"stranger"`, "`git:`")
	c.sh("PUSHER=developer git push origin main").exits(1, "`git:`")
	c.sh("PUSHER= git push origin main").exits(1, "PUSHER is empty")

	c.assent("git", "install", "--server", c.remote, "--pusher=env:PUSHER").exits(0)
	c.sh("git push origin main").exits(1, "names_requester")

	c.guardRemote()
	c.host.Restart(servertest.WithPolicy(strings.Replace(pushPolicy, "[{id: git-push, detect: git-push, ask: push}]", "[]", 1)))
	c.sh("git push origin main").exits(1, "detect: git-push")
	c.sh("rm ../remote.git/assent.json && git push origin main").exits(1, "install --server again")
	c.wantLanded(false)
	c.wantQuestions(0)
}

func TestOnePushIsOneQuestion(t *testing.T) {
	t.Parallel()
	for _, hooks := range []string{"agent", "pre-push", "pre-receive", "agent pre-push", "agent pre-receive", "pre-push pre-receive", "agent pre-push pre-receive"} {
		t.Run(hooks, func(t *testing.T) {
			c := newClone(t)
			atRemote := strings.Contains(hooks, "pre-receive")
			if atRemote {
				c.host.Restart(servertest.WithPolicy(pushPolicy + "  guarded_remotes: [" + c.guardRemote("--ref=main", "--ref=top*") + "]\n"))
			}
			if strings.Contains(hooks, "pre-push") {
				c.guardClone()
			}
			script := "git push origin main main:topic"
			if strings.Contains(hooks, "agent") {
				dir, _ := json.Marshal(filepath.Join(c.dir, "work"))
				c.write("call.json", fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%s,"tool_name":"Bash","tool_input":{"command":%q}}`, dir, script))
				c.set("BINARY=" + binary)
				script = `"$BINARY" gate hook --harness claude <../call.json >../reply.json && ! grep '"deny"' ../reply.json && ` + script
			}
			push := c.sh(script)
			c.press("Approve", "Add the feature")
			push.exits(0)
			c.wantLanded(true)
			c.wantQuestions(1)
		})
	}
}

func TestForgesRunTheHookFromTheirOwnFolders(t *testing.T) {
	t.Parallel()
	for name, forge := range map[string]struct{ pusher, folder, env, shows string }{
		"GitLab":           {"gitlab", "custom_hooks", "GL_USERNAME=dev GL_PROJECT_PATH=team/app", "team/app"},
		"Gitea":            {"gitea", "hooks", "GITEA_PUSHER_NAME=dev GITEA_DEPLOY_KEY_ID=0 GITEA_REPO_USER_NAME=team GITEA_REPO_NAME=app", "team/app"},
		"Gitea deploy key": {"gitea", "hooks", "GITEA_PUSHER_NAME=rev GITEA_DEPLOY_KEY_ID=7", "remote"},
		"SSH":              {"ssh", "none", "USER=dev", "remote"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClone(t)
			c.executable("remote.git/hooks/pre-receive", "#!/bin/sh\nrefs=$(cat)\nfor h in "+forge.folder+`/pre-receive.d/*; do [ ! -x "$h" ] || echo "$refs" | "$h" || exit; done`)
			c.guardRemote("--pusher", forge.pusher)
			push := c.sh("env -u ASSENT_URL -u ASSENT_CLIENT_ID -u ASSENT_CLIENT_SECRET " + forge.env + " git push origin main")
			c.press("Approve", forge.shows)
			push.exits(0)
			c.sh("find ../remote.git/assent.json -perm 600").exits(0, "assent.json")
			c.assent("git", "uninstall", c.remote).exits(0)
			c.sh("find ../remote.git -name '*assent*'").exits(0).stdout.lacks("assent")
		})
	}
}

func TestEarlierHookRunsOnceThePushIsApprovedAndComesBack(t *testing.T) {
	t.Parallel()
	for shell, name := range map[string]string{"/usr/bin/env sh": "pre-push", "/usr/bin/env bash": "pre-push.before-assent"} {
		t.Run(name, func(t *testing.T) {
			c := newClone(t)
			earlier := "#!" + shell + "\necho \"${0##*/} got $1 $(wc -l | tr -d ' ') line\"\nexit $STATUS\n"
			c.executable("shared hooks/pre-push", earlier)
			c.sh(`git config core.hooksPath "$HOME/shared hooks" && git worktree add -q ../tree`).exits(0)
			c.assent("git", "install", "tree").exits(0, "runs once a push is approved")
			c.guardClone()

			push := c.sh("STATUS=0 git push origin main")
			c.press("Deny")
			push.exits(1).stdout.lacks("got")

			push = c.sh("STATUS=1 git push origin main")
			c.press("Approve")
			push.exits(1, name+" got origin 1 line", "will not ask again")
			c.wantLanded(false)
			c.sh("STATUS=0 git -C ../tree push origin main").exits(0, name+" got origin 1 line")
			c.wantLanded(true)
			c.sh("STATUS=0 git push origin main").exits(0, name+" got origin 0 line")
			c.wantQuestions(2)

			c.assent("git", "uninstall", "work").exits(0, "Took")
			c.assent("git", "uninstall", "work").exits(0, "Nothing")
			c.sh("ls ../shared*; cat ../shared*/pre-push").exits(0, earlier).stdout.lacks("assent")
		})
	}
}

func TestServersEarlierHookRunsBeforeAnyoneIsAsked(t *testing.T) {
	c := newClone(t)
	c.executable("remote.git/hooks/pre-receive", "#!/bin/sh\necho closed for the night\nexit 1\n")
	c.guardRemote()
	c.sh("git push origin main").exits(1, "closed for the night")
	c.wantQuestions(0)
}

// addLargeFile commits a file to Git LFS, whose own pre-push hook uploads it.
func (c *clone) addLargeFile() {
	c.t.Helper()
	c.sh(`git remote set-url origin "file://$HOME/remote.git" && git lfs install --local && git lfs track '*.bin' &&
		echo customers >data.bin && git add . && git commit -q -m 'Add the data'`).exits(0)
}

func (c *clone) wantUploaded(want bool) {
	c.t.Helper()
	files := c.sh("find ../remote.git -path '*/lfs/objects/*' -type f").exits(0).stdout.String()
	if got := files != ""; got != want {
		c.t.Fatalf("uploaded: %t, want %t", got, want)
	}
}

func TestLFSContentLeavesOnlyWithAnApprovedPush(t *testing.T) {
	c := newClone(t)
	c.addLargeFile()
	c.guardClone()
	push := c.sh("git push origin main")
	c.press("Deny", "data.bin")
	push.exits(1, "denied")
	c.wantUploaded(false)

	push = c.sh("git push origin main")
	c.press("Approve")
	push.exits(0)
	c.wantLanded(true)
	c.wantUploaded(true)
}

// firstPrePush is the hook as the first release wrote it, for a binary's quoted path.
const firstPrePush = "#!/bin/sh\n# Written by `assent git install`. `assent git uninstall` undoes it.\n" + `refs=$(cat && echo .) || exit 1
if [ -x "$0.before-assent" ]; then
	printf %%s "${refs%%.}" | sh -c '. "$0.before-assent"' "$0" "$@" || exit
fi
assent=%s
if [ ! -x "$assent" ]; then
	echo "Assent guards this push, but $assent is gone. Put it back, or run assent git install again." >&2
	exit 1
fi
printf %%s "${refs%%.}" | "$assent" git pre-push -- "$@"
`

func TestHookOfTheFirstReleaseIsUpgradedByItsNextRun(t *testing.T) {
	c := newClone(t)
	c.addLargeFile()
	c.guardClone()
	current := c.sh("cat .git/hooks/pre-push").exits(0).stdout.String()
	c.executable("work/.git/hooks/pre-push", fmt.Sprintf(firstPrePush, self.Quote(binary)))
	c.sh("git push origin origin/main:main").exits(0, "From now on it runs after")
	c.sh("cat .git/hooks/pre-push").exits(0, current)

	push := c.sh("git push origin main")
	c.press("Deny")
	push.exits(1, "denied")
	c.wantUploaded(false)

	edited := fmt.Sprintf(firstPrePush, self.Quote(binary)) + "echo mine\n"
	c.executable("work/.git/hooks/pre-push", edited)
	c.sh("git push origin origin/main:main && cat .git/hooks/pre-push").exits(0, "run assent git install", edited)
}

func TestHookRefusesOnceTheBinaryIsGone(t *testing.T) {
	c := newRepositories(t)
	c.start("sh", c.env, "-c", `cp "$0" copy && ./copy git install work && rm copy`, binary).exits(0)
	c.sh("git push origin main").exits(1, "is gone")
	c.wantLanded(false)
}

func TestGitInstallSaysWhatIsWrong(t *testing.T) {
	c := newRepositories(t)
	c.assent("git", "install").exits(2, "name a git repository")
	c.assent("git", "install", "work").exits(0, "log in")
	c.assent("git", "install", "work", "--ref=main").exits(2, "add --server")
	c.assent("git", "install", "--server", c.remote).exits(2, "--pusher gitlab")
	c.assent("git", "install", "--server", c.remote, "--pusher=ssh").exits(2, "ASSENT_CLIENT_ID")
	c.set("ASSENT_URL=http://127.0.0.1:1", "ASSENT_CLIENT_ID=git-server", "ASSENT_CLIENT_SECRET=unused")
	c.assent("git", "install", "--server", "work", "--pusher=ssh").exits(2, "not a bare repository")
	c.assent("git", "install", "--server", c.remote, "--pusher=ssh", "--ref=v[0-9]").exits(2, "only wildcard")
	c.assent("git", "install", "--server", c.remote, "--pusher=gitea").exits(2, "not Gitea's script")

	c.executable("work/.git/hooks/pre-push", "#!/bin/sh\necho first\n")
	c.guardClone()
	c.executable("work/.git/hooks/pre-push", "#!/bin/sh\necho second\n")
	c.assent("git", "install", "work").exits(2, "merge them")
}
