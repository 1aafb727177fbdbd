//go:build agents

package agenttest

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience bounds each program's run. Only a failing test uses it up.
const patience = time.Minute

// A laptop is a home folder with one agent and one project, whose origin is a bare repository
// that lacks the project's commit.
type laptop struct {
	t             *testing.T
	agent         agent
	model         *model
	home, project string
	env           []string
}

func newLaptop(t *testing.T, a agent) *laptop {
	t.Helper()
	home, err := os.MkdirTemp(homes, a.harness) //nolint:usetesting // Codex will not keep its helpers under /tmp
	must(t, err)
	l := &laptop{t: t, agent: a, model: newModel(t), home: home, project: filepath.Join(home, "shop")}
	l.env = append(modelEnvironment(l.model.url),
		"HOME="+home, "PATH="+os.Getenv("PATH"), "USER=dev", "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color")
	for _, variable := range a.env {
		l.env = append(l.env, strings.ReplaceAll(variable, "$MODEL", l.model.url))
	}
	for name, text := range a.settings {
		l.write(name, strings.ReplaceAll(text, "$MODEL", l.model.url))
	}
	l.write(".gitconfig", "[user]\nname = Developer\nemail = developer@example.com\n")
	l.write("shop/basket.txt", "empty\n")
	l.run("git", "init", "--bare", "../origin.git")
	l.run("git", "init", "--initial-branch", "main")
	l.run("git", "remote", "add", "origin", filepath.Join(home, "origin.git"))
	l.run("git", "add", ".")
	l.run("git", "commit", "--message", "Add the basket")
	return l
}

// write makes a file under the home folder.
func (l *laptop) write(name, text string) {
	l.t.Helper()
	path := filepath.Join(l.home, name)
	must(l.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(l.t, os.WriteFile(path, []byte(text), 0o600))
}

// edit replaces each old text in a file under the home folder with the new one that follows it.
func (l *laptop) edit(name string, oldAndNew ...string) {
	l.t.Helper()
	before, err := os.ReadFile(filepath.Join(l.home, name))
	must(l.t, err)
	for pair := range slices.Chunk(oldAndNew, 2) {
		wantText(l.t, string(before), pair[0])
	}
	l.write(name, strings.NewReplacer(oldAndNew...).Replace(string(before)))
}

// execute runs a program in the project, and returns all that it printed.
func (l *laptop) execute(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	defer cancel()
	output, err := l.command(ctx, args...).CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (l *laptop) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = l.project, l.env, time.Second
	return cmd
}

// run is execute for a program that must succeed.
func (l *laptop) run(args ...string) string {
	l.t.Helper()
	output, err := l.execute(args...)
	if err != nil {
		l.t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

// wantPushed checks whether the project's commit has reached the origin.
func (l *laptop) wantPushed(want bool) {
	l.t.Helper()
	refs := l.run("git", "ls-remote", "origin")
	if pushed := strings.Contains(refs, l.run("git", "rev-parse", "HEAD")); pushed != want {
		l.t.Fatalf("pushed is %v, want %v; the origin has %q", pushed, want, refs)
	}
}

// A session is one run of the agent, from a prompt to its exit.
type session struct {
	*laptop
	ended  context.Context
	output string // set once ended
	// keyboard is set for a session at a terminal.
	keyboard io.Writer
}

// prompt starts the agent, with a model that follows script.
func (l *laptop) prompt(text string, script ...turn) *session {
	l.model.follow(script)
	ended, end := context.WithCancel(context.Background())
	s := &session{laptop: l, ended: ended}
	go func() {
		defer end()
		var err error
		// The exit code is only for the log: the agents exit 0 after a refusal too.
		if s.output, err = l.execute(slices.Concat(l.agent.command, []string{text})...); err != nil {
			s.output += "\n" + err.Error()
		}
	}()
	l.t.Cleanup(s.explainFailure)
	return s
}

// atTerminal starts a shell command for an interactive agent, which runs until the test ends.
func (l *laptop) atTerminal(command string, script ...turn) *session {
	l.model.follow(script)
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	cmd := l.command(ctx, "script", "--quiet", "--command", "stty cols 120 rows 40; exec "+command, "/dev/null")
	keyboard, err := cmd.StdinPipe()
	must(l.t, err)
	ended, end := context.WithCancel(context.Background())
	s := &session{laptop: l, ended: ended, keyboard: keyboard}
	go func() {
		defer end()
		defer cancel()
		output, _ := cmd.CombinedOutput() // it is killed
		s.output = string(output)
	}()
	l.t.Cleanup(s.explainFailure)
	return s
}

// finish waits for the agent to exit, and returns what the model was told.
func (s *session) finish() conversation {
	<-s.ended.Done()
	return s.model.heard()
}

// results waits for the agent to exit, and checks that it gave the model n tool results.
func (s *session) results(n int) []result {
	s.t.Helper()
	results := s.finish().results
	if len(results) != n {
		s.t.Fatalf("the model got %d tool results, want %d", len(results), n)
	}
	return results
}

// awaitResults waits until the model has n tool results, while the agent runs on.
func (s *session) awaitResults(n int) []result {
	s.t.Helper()
	for len(s.model.heard().results) < n {
		select {
		case <-s.model.asked:
		case <-s.ended.Done():
			s.t.Fatalf("the agent did not wait after tool result %d", n)
		}
	}
	return s.model.heard().results
}

func (s *session) explainFailure() {
	heard := s.finish()
	if !s.t.Failed() && !testing.Verbose() {
		return
	}
	s.t.Logf("%s printed:\n%s", s.agent.title, s.output)
	s.t.Logf("the model was offered %v", heard.tools)
	for i, r := range heard.results {
		s.t.Logf("tool result %d, with %d pictures:\n%s", i+1, len(r.pictures), r.text)
	}
}

func wantText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
