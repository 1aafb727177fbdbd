package shell_test

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"assent/gate/shell"
)

func last(script string) shell.Command {
	commands := shell.Read(script, laptop)
	return commands[len(commands)-1]
}

func pushOf(t *testing.T, script string, env shell.Env) *shell.GitPush {
	t.Helper()
	for _, c := range shell.Read(script, env) {
		if c.Push != nil {
			return c.Push
		}
	}
	t.Fatalf("no push in %q", script)
	return nil
}

func TestLiteralWordsAreWhatBashPasses(t *testing.T) {
	t.Parallel()
	const setup = `v='a  b'; e=; l=(x 'y z'); set -- 1 '2 3'; printf '%s\0' `
	for _, words := range []string{
		`a\ b "c\"d\e" 'f\' $'g\t\x41\101\u00e9\''`, `$v "$v" x$v"y" $e "$e" ''`, `~ ~/a "~" a~ of=~/b $HOME`,
		`{a,b{c,d}}e "{a,b}" {} \*`, `"${l[@]}" ${l[@]} $l "$@" "$2" ${v:-no}`, "\"$(cat <<'E'\n$a\\\\\nE\n)\"",
	} {
		bash := exec.Command("bash", "-c", setup+words)
		bash.Env = []string{"HOME=" + laptop.Home, "LC_ALL=C.UTF-8", "PATH=/usr/bin:/bin"}
		out, err := bash.Output()
		if err != nil {
			t.Fatal(err)
		}
		var want []shell.Word
		for text := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
			want = append(want, shell.Word{Text: text, Literal: true})
		}
		if got := last(setup + words).Args[2:]; !slices.Equal(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", words, got, want)
		}
	}
}

func TestDirFollowsTheScript(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"cd a/../b && ls":              "/srv/shop/b",
		"cd; ls":                       "/home/dev",
		"cd a || exit 1; ls":           "/srv/shop/a",
		"mkdir a && cd a && ls":        "/srv/shop/a",
		"(cd a); cd b | cat; ls":       "/srv/shop",
		"env -C /opt ls":               "/opt",
		"env -C /opt true; ls":         "/srv/shop",
		"cd $x; cd /opt; sh -c ls":     "/opt",
		"cd $x; cd a; ls":              "",
		"cd a || ls":                   "",
		"test -d a && cd a; ls":        "",
		"while :; do cd ..; ls; done":  "",
		"if x; then cd a; fi; ls":      "",
		"ssh box ls":                   "",
		"git submodule foreach 'ls .'": "",
	} {
		if got := last(script).Dir; got != want {
			t.Errorf("%q ends in %q, want %q", script, got, want)
		}
	}
}

func TestWrites(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"echo a >> ~/.x 2>&1 2>/dev/null":  "/home/dev/.x",
		"cd /etc && cat a | sudo tee -a b": "/etc/b",
		"cp a /x/":                         "/x/a",
		"cp a /x":                          "/x /x/a",
		"cp -t /x a b":                     "/x/a /x/b",
		"mv /a /x/":                        "/x/a /a",
		"sed -i.bak -e s/a/b/ /x":          "/x",
		"sed -Ei s/a/b/ /x":                "/x",
		"perl -pi -e s/a/b/ /x":            "/x",
		"dd if=/a of=~/x":                  "/home/dev/x",
		"chmod 600 /x; chmod -w /y":        "/x /y",
		"curl -sSo /x http://localhost":    "/x",
		"tar xf a.tar -C /x":               "/x",
		"rm /x/*.json":                     "/x/*.json",
		`touch "$D/.claude/a" $D/../b`:     "/*/.claude/a /*/b",
		"cd $D; : > a":                     "/*/a",
		": > ${CFG:-$HOME/.config}/a":      "/home/dev/.config/a",
		"find /x -name a -delete":          "/x/a",
		"sed s/a/b/ /x; cat /x < /y":       "",
		"ssh box 'rm /x'":                  "",
	} {
		var got []string
		for _, c := range shell.Read(script, laptop) {
			got = append(got, c.Writes...)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q writes %q, want %q", script, got, want)
		}
	}
}

func TestOperandsOfADelete(t *testing.T) {
	t.Parallel()
	for script, want := range map[string][]shell.Word{
		"rm -rf {a,b} -- -c": {{Text: "a", Literal: true}, {Text: "b", Literal: true}, {Text: "-c", Literal: true}},
		"rm -r ~/${d}x a*":   {{Text: "/home/dev/${d}x"}, {Text: "a*"}},
		"xargs rm -r dist":   {{Text: "dist", Literal: true}, {Text: "…"}},
		"find dist -delete":  {{Text: "…"}},
	} {
		if got := last(script).Operands; !slices.Equal(got, want) {
			t.Errorf("%q deletes %+v, want %+v", script, got, want)
		}
	}
}

func TestPushIsTakenApart(t *testing.T) {
	t.Parallel()
	got := pushOf(t, "export A=1; B=2; C=3 git -c 'alias.p=push -f' p origin", laptop)
	want := &shell.GitPush{
		Git:  []shell.Word{{Text: "-c", Literal: true}, {Text: "alias.p=push -f", Literal: true}},
		Args: []shell.Word{{Text: "-f", Literal: true}, {Text: "origin", Literal: true}},
		Env:  []string{"A=1", "C=3"}, Plain: true,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOnlyAnExactPushIsPlain(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]bool{
		"cd a && timeout 9 git push 2>&1 | tail": true,
		"bash -lc 'b=main; git push origin $b'":  true,
		"sudo true; git push":                    true,
		"sudo git push":                          false,
		"ssh box git push":                       false,
		"git push origin $b":                     false,
		"GIT_DIR=$d git push":                    false,
		"unset GIT_DIR; git push":                false,
		"env -i git push":                        false,
		"cd $d; git push":                        false,
		"f() { git push; }; f":                   false,
		"for i in 1; do git push; done":          false,
		"git subtree push -P a o b":              false,
	} {
		if got := pushOf(t, script, laptop).Plain; got != want {
			t.Errorf("%q: plain is %t", script, got)
		}
	}
}

func TestAfterNamesWhatMayChangeThePush(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"cd a; git status; echo hi > log; git push | tail": "",
		"git push; git commit":                             "",
		"git add . && git commit -m a && git push":         "git commit -m a",
		"git remote set-url o u; git push":                 "git remote set-url o",
		"sudo make; git push":                              "make",
		"git push $(./pick)":                               "pick",
		"git push & git commit":                            "git commit",
		"git push | git commit":                            "git commit",
		"echo a > .git/HEAD; git push":                     "a write to /srv/shop/.git/HEAD",
	} {
		if got := pushOf(t, script, laptop).After; got != want {
			t.Errorf("%q: after %q, want %q", script, got, want)
		}
	}
}

func TestAliasesInGitsOwnSettings(t *testing.T) {
	t.Parallel()
	env := shell.Env{Dir: t.TempDir(), Home: t.TempDir()}
	for _, args := range [][]string{
		{"init", "-q", "repo"},
		{"-C", "repo", "config", "alias.ship", "!git up origin"},
		{"-C", "repo", "config", "alias.st", "status -s"},
		{"config", "-f", filepath.Join(env.Home, ".gitconfig"), "alias.up", "push -u"},
	} {
		git := exec.Command("git", args...)
		git.Dir = env.Dir
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for script, want := range map[string]string{
		"git up": "push", "git UP": "push", "git up -n": "pass", "cd new && git up": "push",
		"git ship": "pass", "cd repo && git ship": "push", "git -C repo ship": "push", "git -C repo st": "pass",
	} {
		if got := class(shell.Read(script, env)); got != want {
			t.Errorf("%q is %s, want %s", script, got, want)
		}
	}
}

func TestScriptsPastTheLimitsAreOpaque(t *testing.T) {
	t.Parallel()
	many := strings.Repeat
	for name, script := range map[string]string{
		"long":          many("a", 1<<20+1),
		"subshells":     many("( ", 500_000),
		"substitutions": many("$(", 500_000),
		"arithmetic":    "echo $((" + many("(", 1_000_000),
		"sums":          "echo $((" + many("1+", 100_000) + "1))",
		"chain":         many("a&&", 50_000) + "a",
		"evals":         many("eval ", 100) + "ls",
		"wrappers":      many("sudo ", 1000) + "ls",
		"braces":        "echo " + many("{a,b}", 40),
		"nested braces": many("{a,", 100_000) + many("}", 100_000),
		"parameters":    "set --" + many(" a", 30_000) + "; echo" + many(" ${30000}", 30_000),
		"doubling":      "a=xx;" + many("a=$a$a;", 60),
		"calls":         "a(){ b;b;b;b;b;b;b;b; };b(){ c;c;c;c;c;c;c;c; };c(){ a;a;a;a;a;a;a;a; };a",
	} {
		t.Run(name, func(t *testing.T) {
			if got := class(shell.Read(script, laptop)); got != "opaque" {
				t.Errorf("it is %s", got)
			}
			if shell.Mask(script) != script {
				t.Error("masking changed it")
			}
		})
	}
	for _, script := range []string{many("(", 1_000_000), many("$a=", 5000) + "ls" + many(" a", 5000)} {
		if got := class(shell.ReadPowerShell(script, laptop)); got != "opaque" {
			t.Errorf("%.9q in PowerShell is %s", script, got)
		}
	}
}

func TestLargeHonestScriptsAreRead(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"cat > a <<'E'\n" + strings.Repeat("some text\n", 100_000) + "E\ngit push",
		strings.Repeat("cp -p a b\n", 10_000) + "git push",
		strings.Repeat("make && ", 500) + "git push",
	} {
		if got := class(shell.Read(script, laptop)); got != "push" {
			t.Errorf("%.20q is %s", script, got)
		}
	}
}

func TestPowerShell(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`& "C:\Program Files\Git\bin\git.exe" push`:   "push",
		"$out = git `\n push 2>&1":                    "push",
		`if ($ok) { git push } else { "no" }`:         "push",
		`echo "a $(git push)"`:                        "push",
		`Start-Process git -ArgumentList "push"`:      "push",
		`ls | Remove-Item -Rec`:                       "delete",
		`. $script`:                                   "opaque",
		`git commit -m "a; git push" # git push`:      "pass",
		"$t = @'\nit's git push\n'@\n$t | Out-File a": "pass",
		`ls | ? { $_.Length -gt 5 } | % { $_.Name }`:  "pass",
	} {
		if got := class(shell.ReadPowerShell(script, laptop)); got != want {
			t.Errorf("%q is %s, want %s", script, got, want)
		}
	}
}
