package loss_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"assent/gate/loss"
	"assent/gate/shell"
)

var worlds = flag.Int("worlds", 12, "how many random repositories the property test tries")

// A home is a scratch folder with an empty repository in it. Commands run with it as their HOME.
type home struct {
	t            testing.TB
	dir, project string
}

func newHome(t testing.TB) *home {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := &home{t: t, dir: dir, project: filepath.Join(dir, "shop")}
	h.write("../.gitconfig", "[user]\nname = developer\nemail = developer@example.com\n[gc]\nauto = 0\n")
	h.write(".gitignore", ".env\nnode_modules/\n")
	h.run("git init -q -b main")
	return h
}

func (h *home) environ() []string {
	return []string{"HOME=" + h.dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + h.dir}
}

func (h *home) write(file, text string) {
	h.t.Helper()
	file = filepath.Join(h.project, file)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

func (h *home) run(script string) string {
	h.t.Helper()
	bash := exec.Command("bash", "-c", script)
	bash.Dir, bash.Env = h.project, h.environ()
	var complaints strings.Builder
	bash.Stderr = &complaints
	out, err := bash.Output()
	if err != nil {
		h.t.Fatalf("%s: %v\n%s%s", script, err, out, &complaints)
	}
	return string(out)
}

func (h *home) machine() loss.Machine {
	return loss.Machine{Home: h.dir, Project: h.project, Environ: h.environ()}
}

func (h *home) read(script string) []shell.Command {
	return shell.Read(script, shell.Env{Dir: h.project, Home: h.dir})
}

func (h *home) look(script string) []loss.Loss {
	return loss.Look(h.t.Context(), h.machine(), h.read(script))
}

// want checks the rule and the items of each loss, written as "rule: item, item; rule: item".
func (h *home) want(script, want string) {
	h.t.Helper()
	var got []string
	for _, l := range h.look(script) {
		got = append(got, l.Rule+": "+strings.Join(l.Items, ", "))
	}
	if got := strings.Join(got, "; "); got != want {
		h.t.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}
