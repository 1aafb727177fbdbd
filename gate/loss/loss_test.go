package loss_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"assent/approval/policy"
	"assent/gate/loss"
)

// committed returns a home whose repository has a.js and src/b.js in one commit.
func committed(t *testing.T) *home {
	t.Parallel()
	h := newHome(t)
	h.run("mkdir src; echo a > a.js; echo b > src/b.js; git add -A; git commit -qm one")
	return h
}

func TestLossNamesWhatIsAtStake(t *testing.T) {
	h := committed(t)
	h.run("echo stashed > a.js; git stash push -qm later; echo more >> src/b.js; echo new > src/c.js; echo key > src/.env")
	h.want("rm -rf src", "files/ignored-files: src/.env; files/uncommitted-work: src/b.js, src/c.js")
	h.want("git reset --hard", "git/uncommitted-changes: src/b.js")
	h.want("cd src && git clean -fx", "files/ignored-files: src/.env; git/untracked-files: src/c.js")
	h.want("git stash clear", "git/stashes: stash@{0}: On main: later")
	for _, l := range h.look("rm -rf src; git reset --hard; git clean -fd") {
		if _, ok := policy.PackRule(l.Rule); !ok || !l.Definite || l.Count != len(l.Items) {
			t.Errorf("%+v is not a definite, counted loss under a pack's rule", l)
		}
	}
}

func TestKeysShowThatMoreWouldBeLost(t *testing.T) {
	h := committed(t)
	h.run("echo more >> a.js; mkdir ../papers; echo one > ../papers/one")
	keys := func() (keys []string) {
		for _, l := range h.look("git reset --hard; rm -rf ../papers") {
			keys = append(keys, l.Keys...)
		}
		return keys
	}
	for change, more := range map[string]bool{"git status": false, "echo >> a.js": true, "echo >> src/b.js": true, "echo > ../papers/two": true} {
		before := keys()
		h.run(change)
		if got := slices.ContainsFunc(keys(), func(key string) bool { return !slices.Contains(before, key) }); got != more {
			t.Errorf("after %q, a new key is %t", change, got)
		}
	}
}

func TestLookingChangesNothingAndRunsNothing(t *testing.T) {
	h := committed(t)
	h.run(`git init -q ../lib; cd ../lib; echo l > l.js; echo '* filter=inner' > .gitattributes; git add -A; git commit -qm one; cd ../shop
		git -c protocol.file.allow=always submodule -q add ../lib lib; echo '* filter=Some.Name diff=x' > .gitattributes; git add -A; git commit -qm two
		echo x > a.js; git stash -q
		printf '#!/bin/sh\necho "$0 $*" >> ~/ran; cat' > ../spy; chmod +x ../spy; cp ../spy .git/hooks/post-index-change
		for key in core.fsmonitor filter.Some.Name.{clean,process} diff.x.textconv diff.external core.pager gpg.program; do git config $key ~/spy; done
		git config filter.Some.Name.required true; git config submodule.recurse true; git config log.showSignature true
		git -C lib config filter.inner.clean ~/spy; git -C lib config core.fsmonitor ~/spy
		echo A > a.js; touch -d 2001-01-01 src/b.js lib/l.js; touch .git/index.lock`)
	const snapshot = `find .. -type f -printf '%p %s %T@\n' | sort`
	before := h.run(snapshot)
	h.want("git reset --hard", "git/uncommitted-changes: a.js")
	h.look(`rm -rf src lib node_modules; rm *.js; git clean -fdx; git checkout HEAD~1 -- .; git stash drop; git branch -D main
		git ls-files -m | xargs rm; git diff --name-only | xargs rm; git submodule deinit -f lib`)
	if after := h.run(snapshot); after != before {
		t.Errorf("the home was\n%s\nand is\n%s\n%s", before, after, h.run("cat ../ran; :"))
	}
}

func TestLookThatRunsOutOfTimeAsks(t *testing.T) {
	h := committed(t)
	h.write("node_modules/a.js", "a")
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for _, script := range []string{"git reset --hard", "git checkout -B main", "git stash drop", "git clean -f", "rm src/*.js", "rm -rf node_modules"} {
		if h.want(script, ""); len(loss.Look(over, h.machine(), h.read(script))) == 0 {
			t.Errorf("%s passed unseen", script)
		}
	}
}

func TestUnreadableRepositoryAsks(t *testing.T) {
	h := committed(t)
	h.run("echo broken > .git/index")
	h.want("git checkout .", "git/unknown-discard: git checkout ., .")
	h.want("rm src/*.js", "files/unknown-reach: ~/shop")
}

func TestChangesThatGitStatusHides(t *testing.T) {
	h := committed(t)
	h.run("git update-index --assume-unchanged a.js src/b.js; echo more >> a.js; git config status.showUntrackedFiles no; echo c > src/c.js")
	h.want("git reset --hard", "git/uncommitted-changes: a.js")
	h.want("git stash", "git/uncommitted-changes: a.js")
	h.want("rm src/*", "files/uncommitted-work: src/c.js")
}

func TestRevisionOverwritesAnUntrackedFile(t *testing.T) {
	h := committed(t)
	h.run("git branch old; git rm -q a.js; git commit -qm two; git branch new; echo mine > a.js")
	h.want("git reset --hard", "")
	h.want("git reset --hard old", "git/untracked-files: a.js")
	h.want("git restore -s old .", "git/untracked-files: a.js")
}

func TestBranchesThatOnlyKeepEachOther(t *testing.T) {
	h := committed(t)
	id := strings.TrimSpace(h.run("git switch -qc one; git commit -q --allow-empty -m work; git branch two; git switch -q main; git rev-parse one"))
	h.want("git branch -D one", "")
	h.want("git branch -D one; git branch -D two", "git/unmerged-commits: two: "+id[:7]+" work")
}

func TestResolvingAConflictPasses(t *testing.T) {
	h := committed(t)
	h.run("git switch -qc side; echo s > a.js; git commit -qam s; git switch -q main; echo m > a.js; git commit -qam m; ! git merge side")
	h.want("git checkout --theirs a.js", "")
	h.want("git reset --hard", "git/uncommitted-changes: a.js")
}

func TestOtherWorkTreesArePartOfTheProject(t *testing.T) {
	h := committed(t)
	h.run("git worktree add -q ../fix; git clone -q . ../clone")
	h.want("echo x > ../fix/a.js", "")
	h.want("git -C ../fix reset --hard; git worktree remove -f ../fix", "")
	h.want("git -C ../clone reset --hard", "git/other-repository: ~/clone")
	h.run("echo more >> ../fix/a.js; echo key > ../fix/.env")
	h.want("git worktree remove -f ../fix", "git/uncommitted-changes: ~/fix/a.js; files/ignored-files: ~/fix/.env")
	h.want("git worktree remove ../fix", "files/ignored-files: ~/fix/.env")
}

func TestSubmodules(t *testing.T) {
	h := committed(t)
	h.run("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm two")
	h.want("git submodule deinit -f lib", "")
	h.run("echo more >> lib/a.js")
	h.want("git reset --hard", "")
	for _, script := range []string{"git submodule deinit -f lib", "git submodule update -f", "git reset --hard --recurse-submodules", "git rm -f lib"} {
		h.want(script, "git/uncommitted-changes: lib/a.js")
	}
}

func TestUnpackingOverUncommittedWork(t *testing.T) {
	h := committed(t)
	h.run("tar czf ../src.tgz src; tar cf ../src.tar src; git archive -o ../src.zip HEAD src")
	scripts := []string{"tar xzf ../src.tgz", "tar -xf ../src.tar", "unzip -o ../src.zip"}
	for _, script := range scripts {
		h.want(script, "")
	}
	h.run("echo more >> src/b.js")
	for _, script := range scripts {
		h.want(script, "files/uncommitted-work: src/b.js")
	}
}

func TestUsualNameIsNotEnough(t *testing.T) {
	h := committed(t)
	h.run("mkdir build dist; echo plan > build/plan.md; echo dist >> .gitignore; echo a > dist/a.js; git add -f dist; git commit -qam two; echo more >> dist/a.js")
	h.want("rm -rf build dist", "files/uncommitted-work: build/plan.md, dist/a.js")
}

func TestScriptMayDeleteWhatItBuilds(t *testing.T) {
	h := committed(t)
	h.run("printf 'compiled/\ndata/\n' >> .gitignore; mkdir compiled data; echo a > compiled/a.js; echo a > data/a.csv")
	for script, definite := range map[string]bool{"rm -rf compiled": false, "rm -rf missing": false, "rm -rf src": false, "rm -rf data": true} {
		h.write("clean.sh", script)
		if losses := h.look("sh clean.sh"); len(losses) != 1 || losses[0].Definite != definite {
			t.Errorf("%s in a script gives %+v", script, losses)
		}
	}
}

func TestProjectWithoutGit(t *testing.T) {
	h := committed(t)
	h.run("mv .git ../history; mkdir node_modules; echo a > node_modules/a.js; echo key > .env")
	h.want("rm -rf node_modules; rm a.js; echo x > src/b.js", "")
	h.want("rm -rf src .env", "files/uncommitted-work: src/b.js, .env")
}

func TestHomeIsNoProject(t *testing.T) {
	h := committed(t)
	h.write("../tax.txt", "tax")
	m := h.machine()
	m.Project = h.dir
	if losses := loss.Look(t.Context(), m, h.read("rm a.js ../tax.txt")); len(losses) != 1 || !slices.Equal(losses[0].Items, []string{"~/tax.txt"}) {
		t.Errorf("got %+v", losses)
	}
}
