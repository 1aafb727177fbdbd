//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"assent/server/servertest"
)

// cutOff starts a push, and kills the pusher's git alone once it waits, as a dropped connection would.
func (c *clone) cutOff() servertest.Card {
	c.t.Helper()
	c.must(syscall.Mkfifo(filepath.Join(c.dir, "over"), 0o600))
	push := c.sh(`exec git push --receive-pack='f() { exec 2>/dev/null; git receive-pack "$1"; echo >"$HOME/over"; }; f' origin main`)
	push.stderr.await("Waiting for")
	push.signal(os.Kill)
	c.sh("cat ../over").exits(0) // the server's end has gone too
	return c.developer.NextCard()
}

func TestCutOffPusherMeetsTheSameTransaction(t *testing.T) {
	c := newClone(t)
	c.guardRemote()
	card := c.cutOff()
	again := c.sh("git push origin main")
	again.stderr.await("Waiting for")
	card.Tap("Approve")
	again.exits(0)
	c.wantLanded(true)
	c.wantQuestions(1)
}

func TestApprovalWaitsForACutOffPusherButNotForAnAmendedCommit(t *testing.T) {
	c := newClone(t)
	c.guardRemote()
	c.cutOff().Tap("Approve")
	c.wantLanded(false)
	amended := c.sh("git tag approved && git commit -q --amend --allow-empty -m 'Add more' && git push origin main")
	c.press("Deny", "Add more")
	amended.exits(1)
	c.wantLanded(false)
	c.sh("git reset -q --hard approved && git push origin main").exits(0)
	c.wantLanded(true)
	c.wantQuestions(2)
}

// overSSH has git reach the remote through a stand-in for ssh, which runs the server's end here.
// It keeps the writing end of a named pipe open, so that the script hang-up can wait for it to be gone.
func (c *clone) overSSH() {
	c.t.Helper()
	c.must(syscall.Mkfifo(filepath.Join(c.dir, "alive"), 0o600))
	c.executable("ssh", "#!/bin/sh\neval \"set -- $2\"\n[ \"$1\" = git-upload-pack ] || { echo $$ >\"$HOME/pid\"; exec 9<>\"$HOME/alive\"; }\nexec \"$@\"\n")
	c.executable("hang-up", "#!/bin/sh\n{ kill \"$(cat \"$HOME/pid\")\"; cat; } <\"$HOME/alive\"\n")
	c.set("GIT_SSH="+filepath.Join(c.dir, "ssh"), "GIT_SSH_VARIANT=simple")
	c.sh(`git remote set-url origin "localhost:$HOME/remote.git"`).exits(0)
}

// approveTooLate approves a push whose server has closed the connection.
func (c *clone) approveTooLate() {
	c.t.Helper()
	push := c.sh("! git push origin main") // git may still die of SIGPIPE
	push.stderr.await("Waiting for")
	c.sh("../hang-up").exits(0)
	c.press("Approve")
	push.exits(0, "closed git's connection", "retry the same push", "will not ask again")
	c.wantLanded(false)
}

func TestApprovalThatOutlastsTheConnectionServesOneRetry(t *testing.T) {
	c := newClone(t)
	c.overSSH()
	c.guardClone()
	c.approveTooLate()
	for _, other := range []string{"git push origin main:topic", `git push origin "$(git commit-tree -p main -m More main^{tree}):main"`} {
		push := c.sh(other)
		c.press("Deny")
		push.exits(1, "denied")
	}
	c.sh("git push origin main").exits(0)
	c.wantLanded(true)
	c.wantQuestions(3)

	replay := c.sh("git -C ../remote.git update-ref refs/heads/main main~ && git push origin main")
	c.press("Deny")
	replay.exits(1, "denied")
	c.wantLanded(false)
}

func TestApprovalKeptForARetryExpires(t *testing.T) {
	c := newClone(t)
	c.overSSH()
	c.guardClone()
	c.approveTooLate()
	marker := strings.TrimSpace(c.sh(`find "$HOME" -path '*/assent/pushes/*'`).exits(0).stdout.String())
	c.must(os.WriteFile(marker, fmt.Appendf(nil, "%q", time.Now().Add(-16*time.Minute).Format(time.RFC3339)), 0o600))
	push := c.sh("git push origin main")
	c.press("Deny")
	push.exits(1, "denied")
}

func TestConnectionLostDuringTheEarlierHookKeepsTheApproval(t *testing.T) {
	c := newClone(t)
	c.overSSH()
	c.executable("work/.git/hooks/pre-push", "#!/bin/sh\n[ -z \"$SLOW\" ] || ../hang-up\n")
	c.guardClone()
	push := c.sh("! SLOW=1 git push origin main")
	c.press("Approve")
	push.exits(0, "retry the same push")
	c.sh("! SLOW=1 git push origin main").exits(0, "retry the same push")
	c.sh("git push origin main").exits(0)
	c.wantLanded(true)
	c.wantQuestions(1)
}
