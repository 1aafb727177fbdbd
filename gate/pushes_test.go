package gate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"assent/gate"
	"assent/gate/push"
	"assent/server/servertest"
)

// newRepo gives a team a real project, with main and old at its remote and a further commit on main.
func newRepo(t *testing.T) team {
	tm := newTeam(t)
	tm.cfg.Environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + tm.cfg.Home, "GIT_CONFIG_NOSYSTEM=1"}
	tm.write(".gitconfig", "[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n")
	tm.sh(`git init --bare ../origin.git && git init && git remote add origin ../origin.git && git add . && git commit -m First &&
		git push origin main:old && git push -u origin main && echo tea > prices && git add . && git commit -m 'Sell tea'`)
	return tm
}

func (l *laptop) sh(script string) string {
	l.t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = l.project, l.cfg.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// wantText checks for each phrase, or for its absence if it begins with !.
func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if absent, not := strings.CutPrefix(phrase, "!"); strings.Contains(text, absent) == not {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func TestCardShowsWhatAPushDoes(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	for _, c := range []struct {
		setUp, command string
		want           []string
	}{
		{"", "git push 2>&1 | tail -1", []string{"origin.git", "push the branch main", "!Force", "Update branch main", "1 new commit", "Sell tea", "prices | 1 +", "!First"}},
		{"mkdir sub", "cd sub && git push origin HEAD:topic", []string{"push the branch topic", "Create branch topic", "Sell tea", "1 file changed", "!First"}},
		{"git update-ref refs/remotes/origin/forged HEAD", "git push origin HEAD:hidden", []string{"Sell tea"}},
		{"git tag -am One v1", "git -C sub push --tags", []string{"Create tag v1", "Sell tea", "!push the branch"}},
		{"", "git push origin :old", []string{"DELETE branch old", "wants to delete", "!push the branch"}},
		{"", "git push -f", []string{"Update branch main", "Forced: yes"}},
		{"git branch topic", "git push origin topic main", []string{"Create branch topic", "Update branch main", "Step 1 of 2", "!push the branch"}},
		{"", "git push origin topic", []string{"Step 1 of 1"}},
		{"git worktree add -b side ../side", "git -C ../side -c push.default=current push", []string{"push the branch side"}},
		{"git checkout --orphan fresh && git commit -m Afresh", "git push --no-verify origin +fresh:main", []string{"FORCE branch main", "!push the branch", "dropping 1 commit", "Afresh"}},
		{"git checkout main && git replace HEAD fresh", "git push", []string{"Sell tea", "!Afresh"}},
		{"git replace -d HEAD && for i in $(seq 30); do git commit -q --allow-empty -m \"Step $i\"; done", "git push", []string{"31 new commits", "Step 30", "and 11 more commits"}},
		{"git commit --allow-empty -m '*Safe* <b>\u202egnp.exe @everyone'", "git push", []string{"*Safe* <b>", "202", "!\u202e"}},
		{"", "git push origin $BRANCH", []string{"UNKNOWN", "Step 1 of 2", "!Force"}},
		{"", "git push --receive-pack='touch ran; git-receive-pack' origin topic", []string{"UNKNOWN", "--receive-pack"}},
		{"", "git push -fq --mirror", []string{"UNKNOWN", "DELETE 1 ref at the remote: branch old"}},
		{"", "git push origin origin/old:refs/heads/copy", []string{"0 new commits", "First"}},
		{"", "git push nowhere", []string{"UNKNOWN", "nowhere"}},
	} {
		tm.sh(c.setUp)
		verdict := tm.run(c.command)
		card := tm.developer.NextCard()
		if wantText(t, card.Text, c.want...); len(card.Live()) > 0 {
			t.Errorf("%q is live in:\n%s", card.Live(), card.Text)
		}
		card.Tap("Deny")
		wantRefusal(t, <-verdict, "denied")
	}
	wantText(t, tm.sh("git ls-remote origin; git -C ../origin.git log --oneline --all; ls"), "old", "!topic", "!Sell tea", "!ran\n")
}

func TestManyRefsAreCountedAndTheWorstComeFirst(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	tm.sh("for i in $(seq 40); do git branch a$i; done")
	verdict := tm.run("git push --prune origin 'refs/heads/*:refs/heads/*'")
	card := tm.developer.NextCard()
	wantText(t, card.Text, "DELETE branch old", "more refs, 0 of them forced or deleted")
	card.Tap("Deny")
	<-verdict
}

func TestApprovalNoLongerFitsOnceSomethingMoves(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	for _, c := range []struct{ command, meanwhile string }{
		{"git push origin HEAD:topic", "git commit --amend -m 'Sell coffee'"},
		{"git push origin HEAD:topic", "git remote set-url --add origin ../origin.git/."},
		{"git push origin HEAD:topic", "git init --bare ../other.git && git config --replace-all remote.origin.url ../other.git"},
		{"git push ../origin.git :old", "git push ../origin.git HEAD:old"},
	} {
		verdict := tm.run(c.command)
		card := tm.developer.NextCard()
		tm.sh(c.meanwhile)
		card.Tap("Approve")
		wantRefusal(t, <-verdict, "no longer fits")
		tm.sh("git config --replace-all remote.origin.url ../origin.git")
	}
	wantText(t, fmt.Sprint(tm.Events("")), "confirmed", "!consumed")

	verdict := tm.run("git push origin HEAD:topic")
	tm.developer.NextCard().Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestPushOfCommitsThatDoNotExistYetIsSentBack(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	wantRefusal(t, <-tm.run("git commit -am More && git push"), "git commit", "the push by itself")
	if ids := tm.transactions(); len(ids) > 0 {
		t.Errorf("it was asked: %v", ids)
	}
}

func TestPushThatGitWouldRejectDisturbsNobody(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	tm.sh("git push && git reset --hard HEAD~")
	wantRefusal(t, <-tm.run("git push"), "non-fast-forward", "nobody was asked")
}

func TestApprovalOfUnknownCommitsFreesNoOtherPush(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	verdict := tm.run("git push origin $BRANCH")
	tm.developer.NextCard().Tap("Approve")
	tm.Phone("manager").NextCard().Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)

	deletion := push.Update{Ref: "refs/heads/main", Old: strings.TrimSpace(tm.sh("git rev-parse origin/main"))}
	verdict = tm.hook(tm.Ctx, gate.Call{Dir: tm.project, Push: &push.Push{URL: "../origin.git", Updates: []push.Update{deletion}, Repo: push.Repo{Dir: tm.project}}})
	tm.developer.NextCard().Tap("Deny")
	wantRefusal(t, <-verdict, "denied")
}

func TestRefsThatTheRemoteGuardsAreLeftToIt(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	remote, err := filepath.EvalSymlinks(filepath.Join(tm.cfg.Home, "origin.git"))
	tm.Must(err)
	tm.Restart(servertest.WithPolicy(policyText + fmt.Sprintf("  guarded_remotes: [{url: %q, refs: [ma*]}]\n", remote)))
	wantDecision(t, <-tm.run("git push"), gate.Passed)

	verdict := tm.run("git push origin main main:topic")
	card := tm.developer.NextCard()
	wantText(t, card.Text, "Create branch topic", "!Update branch main")
	card.Tap("Deny")
	<-verdict
}
