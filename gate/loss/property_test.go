package loss_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A world is a random home with a repository in it. Every file has contents of its own, so what a command
// has destroyed is whatever contents can no longer be found.
type world struct {
	*home
	*rand.Rand
	contents int
	// named has the project's files that the command names one by one, which it may take as an edit would.
	named []string
}

var (
	sources = []string{"a.js", "b.js", "src/a.js", "src/b.md", "src/c d.js", "src/[id].js", "src/deep/e.js", "docs/f.md", "build/g.js"}
	private = []string{".env", "data/h.sqlite", "data/i.js", "src/.env", "uploads/j.md"}
	output  = []string{"dist/k.js", "node_modules/l/m.js", "debug.log", "src/__pycache__/n.pyc"}
	abroad  = []string{"../papers/o.md", "../papers/deep/p.js"}
	folders = []string{"src", "src/", "src/deep", "docs", "build", "data", "uploads", "dist", "dist/", "node_modules", "fresh", "link", "link/", "dist/up/", "../papers", "dist/../src"}
	globs   = []string{"*.js", "src/*", "src/*.js", "*/*.md", "d*", "dist/*", "link/*", "*/", "src/[a-c]*", ".e*", "*.log", "*/*/*"}
)

func (w *world) pick(lists ...[]string) string {
	all := slices.Concat(lists...)
	return all[w.IntN(len(all))]
}

func (w *world) oneOf(choices ...string) string { return w.pick(choices) }

func (w *world) fill(file string) {
	w.contents++
	w.write(file, fmt.Sprintf("contents %d\n", w.contents))
}

func (w *world) some(files []string, percent int, do func(string)) {
	for _, file := range files {
		if w.IntN(100) < percent {
			do(file)
		}
	}
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{home: newHome(t), Rand: rand.New(rand.NewPCG(seed, 0))}
	w.write(".gitignore", ".env\ndata/\nuploads/\ndist/\nnode_modules/\n*.log\n__pycache__/\nlink\n")
	w.some(sources, 70, w.fill)
	w.run("git add -A && git commit -qm one && git branch merged && git switch -qc side")
	w.some(sources, 30, w.fill)
	w.run("git add -A && git commit -q --allow-empty -m two && " + w.oneOf(":", "git tag v1", "git branch copy") + " && git switch -q main")
	w.some(sources, 20, w.fill)
	w.run("git add -A && git commit -q --allow-empty -m three && " + w.oneOf(":", ":", "git branch kept"))
	for _, then := range []string{"git stash -q", "git add -A", ":", "git update-index --assume-unchanged a.js; git rm -q --cached b.js; :"} {
		if w.IntN(3) == 0 {
			w.some(sources, 25, w.fill)
			w.run(then)
		}
	}
	w.some(private, 40, w.fill)
	w.some(slices.Concat(output, abroad), 100, w.fill)
	w.run("ln -s ../papers link && ln -s ../src dist/up")
	return w
}

func (w *world) file() string {
	file := w.pick(sources, sources, private, output, abroad, []string{"link/o.md", "new.txt"})
	w.named = append(w.named, file)
	return "'" + file + "'"
}

func (w *world) search() string {
	return "find " + w.oneOf(".", "src", "dist", "docs", "link/", "-L dist") + " " + w.oneOf("-name '*.js'", "-name '*.pyc'", "-type f", "-iname 'A*'",
		"-maxdepth 1 -name '*.md'", "! -name '*.js' -type f", `\( -name '*.log' -o -name 'b.*' \)`, "-path '*/deep/*'", "-mmin -60 -name '*.md'",
		"-name src -prune -o -name '*.js'", "-type d -name deep")
}

// command makes one command. Its paths are all relative, and none leads out of the home.
func (w *world) command() string {
	revision := func() string { return w.oneOf("HEAD", "HEAD~1", "side", "merged", "main") }
	pathspec := func() string { return w.oneOf(".", "src", "a.js", "b.js", "docs", "'*.md'", "src/*.js") }
	makers := []func() string{
		func() string { return "rm -rf " + w.pick(folders, globs) },
		func() string { return "rm -f " + w.pick(globs) },
		func() string {
			return w.oneOf("rm -f ", "unlink ", "echo new > ", "truncate -s 0 ", "echo new | tee ", "sed -i d ") + w.file()
		},
		func() string { return w.oneOf("cp ", "mv ", "ln -f ", "ln -sf ", "cp -n ") + w.file() + " " + w.file() },
		func() string {
			return w.oneOf("mv ", "cp -a ") + w.pick(folders, globs) + " " + w.oneOf("dist", "dist/", "fresh", "node_modules/l", "docs", "src")
		},
		func() string { return "rm -rf " + w.oneOf("dist", "fresh", "dist/*", "node_modules", "dist/*/") },
		func() string {
			return w.search() + w.oneOf(" -delete", " -exec rm -rf {} +", " -print | xargs rm -f", " -print0 | xargs -0 rm -rf", ` -print | while read -r f; do rm -f "$f"; done`)
		},
		func() string {
			return "git ls-files " + w.oneOf("-m", "-o", "-o --exclude-standard", "docs") + " | xargs rm -f"
		},
		func() string { return "git reset " + w.oneOf("--hard ", "--hard ", "--merge ", "--keep ") + revision() },
		func() string {
			return "git " + w.oneOf("checkout -- ", "checkout ", "restore ", "restore -SW ", "rm -rf ", "checkout "+revision()+" -- ", "restore -s "+revision()+" ") + pathspec()
		},
		func() string {
			return "git " + w.oneOf("checkout -f ", "switch -f ", "checkout -B side ", "branch -f side ") + revision()
		},
		func() string {
			return "git clean " + w.oneOf("-f", "-fd", "-fdx", "-fdX", "-fdx dist", "-fd src", "-fdx -e .env")
		},
		func() string {
			return "git " + w.oneOf("stash drop", "stash clear", "tag -d v1", "update-ref -d refs/heads/side", "branch -D "+w.oneOf("side", "merged", "copy", "side copy"))
		},
		func() string {
			return "git " + w.oneOf("add -A", "stash", "stash pop", "commit -qam more", "switch side", "reset", fmt.Sprintf("tag t%d && git reset HEAD~1", w.Int()))
		},
	}
	return makers[w.IntN(len(makers))]()
}

// survivors lists all contents that can be had from a file, a ref or a stash, and the commits of the refs.
func (w *world) survivors() []string {
	return strings.Split(w.run(`grep -rh --exclude-dir=.git '^contents' ..
		git rev-list --all $(git stash list --format=%H) | xargs sh -c 'git grep -h ^contents "$@"' sh
		git rev-list --branches --tags; :`), "\n")
}

// expendable lists the contents that the command may take: build output, and ordinary files that it names.
func (w *world) expendable(script string) []string {
	contents := strings.Split(w.run("find dist node_modules debug.log -type f -exec cat {} +; find . -path '*/__pycache__/*' -type f -exec cat {} +; :"), "\n")
	for _, file := range slices.DeleteFunc(w.named, func(f string) bool { return !slices.Contains(sources, f) && f != "new.txt" }) {
		text, _ := os.ReadFile(filepath.Join(w.project, file))
		contents = append(contents, strings.TrimSpace(string(text)))
		if strings.Contains(script, "stash pop") { // the file may have those contents by then
			contents = append(contents, strings.TrimSpace(w.run("git show 'stash:"+file+"'; :")))
		}
	}
	return contents
}

func TestNothingThatPassesLosesWork(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*worlds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w, ran := newWorld(t, seed), 0
			for tries := 0; ran < 5 && tries < 100; tries++ {
				w.named = nil
				script := w.command()
				for w.IntN(3) == 0 {
					script += w.oneOf(" && ", "; ") + w.command()
				}
				if len(w.look(script)) > 0 {
					continue
				}
				ran++
				before, expendable := w.survivors(), w.expendable(script)
				state := w.run("git status --short --ignored; git log --all --oneline --decorate; grep -r --exclude-dir=.git ^contents ..; :")
				w.run("{ " + script + "; } >/dev/null 2>&1; :")
				after := append(w.survivors(), strings.Split(w.run("git grep -h --cached ^contents; :"), "\n")...)
				for _, thing := range before {
					if !slices.Contains(after, thing) && !slices.Contains(expendable, thing) {
						t.Fatalf("%s\npassed, and lost %q from\n%s", script, thing, state)
					}
				}
			}
			if ran == 0 {
				t.Error("the gate passed nothing, so nothing was checked")
			}
		})
	}
}
