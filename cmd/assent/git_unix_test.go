//go:build unix

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"assent/internal/hosttest"
)

// cutOff starts a push, and kills the pusher's git alone once it waits, as a dropped connection would.
func (c *clone) cutOff() hosttest.Card {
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
