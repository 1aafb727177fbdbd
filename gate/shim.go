package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"assent/approval/client"
	"assent/gate/push"
	"assent/gate/shell"
	"assent/internal/self"
)

// A Shim is one run of the git that a [Prelude] puts first on PATH.
type Shim struct {
	dir    string
	call   deferredCall
	agents []Profile
	// stderr is read by the agent.
	stderr io.Writer
}

// A reachedPush is what a script's next pushes would send, now that the commands before them have run.
type reachedPush struct {
	pushes []push.Push
	script string
}

// OpenShim reads a shim's folder, and takes the prelude back out of this process's environment.
func OpenShim(dir string, agents []Profile, stderr io.Writer) (*Shim, error) {
	s := &Shim{dir: dir, agents: agents, stderr: stderr}
	text, err := os.ReadFile(filepath.Join(dir, "call.json"))
	if err == nil {
		err = json.Unmarshal(text, &s.call)
	}
	if err != nil {
		return nil, fmt.Errorf("read the call that this git runs in: %w", err)
	}
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool { return filepath.Clean(entry) == filepath.Join(dir, "bin") })
	err = os.Setenv("PATH", strings.Join(path, string(filepath.ListSeparator)))
	switch {
	case err != nil || os.Getenv(allowProtocol) != "": // the script has set its own
		return s, err
	case s.call.AllowProtocol != "":
		return s, os.Setenv(allowProtocol, s.call.AllowProtocol)
	}
	return s, os.Unsetenv(allowProtocol)
}

// Decide takes git's arguments, and returns those to run the real git with, in this process's
// environment. For a push it first waits for people. Its error is worded for the agent.
func (s *Shim) Decide(ctx context.Context, args []string) ([]string, error) {
	dir, _ := os.Getwd() // git can do without one, and a push from there is asked about as unknown
	commands := gitCommands(dir, args)
	i := slices.IndexFunc(commands, func(c shell.Command) bool { return c.Push != nil })
	switch {
	case i < 0:
		return args, nil
	case s.isScratch(dir, args):
		return args, os.Setenv(allowProtocol, "file")
	}
	args, err := s.push(ctx, dir, args, commands[i])
	if err != nil {
		return nil, errors.New(refusal(err).Reason + "\nOnly this git command was stopped. The commands before it have run, so leave them out of any repeat.")
	}
	return args, nil
}

func gitLine(args []string) string {
	line := []string{"git"}
	for _, arg := range args {
		line = append(line, self.Quote(arg))
	}
	return strings.Join(line, " ")
}

func gitCommands(dir string, args []string) []shell.Command {
	return shell.Read(gitLine(args), shell.Env{Dir: dir, Home: os.Getenv("HOME"), Getenv: os.Getenv})
}

// isScratch is true of a push that the script does not show, from a temporary folder: test suites make
// those. It needs no approval, and so may go only to a folder on this machine.
func (s *Shim) isScratch(dir string, args []string) bool {
	for ; len(args) > 1 && (args[0] == "-C" || args[0] == "-c"); args = args[2:] {
		if args[0] == "-C" && filepath.IsAbs(args[1]) {
			dir = args[1]
		} else if args[0] == "-C" {
			dir = filepath.Join(dir, args[1])
		}
	}
	return s.call.Root != "" && isInside(dir, os.TempDir()) && !isInside(dir, s.call.Root)
}

// push returns the arguments for a push that may go.
func (s *Shim) push(ctx context.Context, dir string, args []string, c shell.Command) ([]string, error) {
	g, err := s.openGate(ctx)
	if err != nil {
		return nil, advice(fmt.Sprintf("Assent cannot ask from inside this command, which may be in a sandbox (%v). "+
			"Run the push by itself, in a call of its own: %s", err, shell.Mask(gitLine(args))))
	}
	pushes, err := push.Resolve(ctx, c, nil)
	switch {
	case errors.Is(err, push.ErrRejected):
		return nil, rejected(err)
	case errors.Is(err, push.ErrFailed):
		return nil, advice("Nothing was pushed, and nobody was asked: " + shell.MaskText(err.Error()) + ".")
	case err != nil: // it is judged as a call of its own would be, and its card says that the commits are unknown
		_, err := s.ask(ctx, g, dir, []string{gitLine(args)}, nil)
		return args, err
	}
	approved := takeFresh(s.approvalPath(ctx, pushes))
	if approved.IsZero() {
		if approved, err = s.askWithNext(ctx, g, dir, args, pushes); err != nil {
			return nil, err
		}
	}
	if host, err := g.knownRules(ctx); err == nil && !approved.IsZero() {
		for _, effect := range unguarded(ctx, host, pushes) {
			_ = g.leaveMarker(pushApproval{effect.Binding(), approved}) // without it, a person is only asked twice
		}
	}
	hooks, err := os.MkdirTemp(s.dir, "hooks")
	if err != nil {
		return nil, err
	}
	return push.Pin(c, pushes, hooks)
}

// openGate checks that this process can do what the agent's hook could: use its login, its host and its files.
func (s *Shim) openGate(ctx context.Context) (*Gate, error) {
	g, err := Open(s.agents)
	if err != nil {
		return nil, err
	}
	if g.cfg.Login == nil || g.cachePath() != s.call.Login {
		return nil, errors.New("it does not see the gate's login")
	}
	_, err = g.Rules(ctx)
	return g, err
}

// askWithNext puts on one card a push and those that follow it at once, as in `git push && git push --tags`.
// It returns the time of the approval, or zero if none was needed.
func (s *Shim) askWithNext(ctx context.Context, g *Gate, dir string, args []string, pushes []push.Push) (time.Time, error) {
	this, next := s.call.expecting(args)
	reached, lines := &reachedPush{pushes, this.Script}, []string{gitLine(args)}
	var covered [][]push.Push
	for _, expected := range next {
		commands := gitCommands(dir, expected.Args)
		if len(commands) != 1 || commands[0].Push == nil || push.Forces(commands[0].Push) {
			break
		}
		more, err := push.Resolve(ctx, commands[0], nil)
		if err != nil {
			break
		}
		both, rest, ok := push.Join(ctx, reached.pushes, more)
		if !ok {
			break
		}
		reached.pushes, lines, covered = both, append(lines, gitLine(expected.Args)), append(covered, rest)
	}
	approved, err := s.ask(ctx, g, dir, lines, reached)
	if !approved.IsZero() {
		for _, pushes := range covered {
			_ = writeJSON(s.approvalPath(ctx, pushes), approved) // without it, a person is only asked twice
		}
	}
	return approved, err
}

// expecting finds the push that the script shows with these arguments, and those that follow it at once.
// Failing that, it takes the first whose arguments were not known.
func (d deferredCall) expecting(args []string) (this expectedPush, next []expectedPush) {
	i := slices.IndexFunc(d.Pushes, func(p expectedPush) bool { return slices.Equal(p.Args, args) })
	if i < 0 {
		i = slices.IndexFunc(d.Pushes, func(p expectedPush) bool { return p.Args == nil })
	}
	if i < 0 {
		return this, nil
	}
	next = d.Pushes[i+1:]
	if end := slices.IndexFunc(next, func(p expectedPush) bool { return !p.Follows }); end >= 0 {
		next = next[:end]
	}
	return d.Pushes[i], next
}

// ask judges the pushes as a call of their own, so that making that call later finds the same question.
func (s *Shim) ask(ctx context.Context, g *Gate, dir string, lines []string, reached *reachedPush) (approved time.Time, err error) {
	d := s.call
	if !isInside(dir, d.Dir) || !isInside(d.Dir, dir) {
		lines = slices.Insert(lines, 0, "cd "+self.Quote(dir))
	}
	call := Call{
		Agent: d.Agent, Session: d.Session, Tool: d.Tool, Dir: d.Dir, Project: d.Project, Transcript: d.Transcript,
		Script: strings.Join(lines, " && "), reached: reached, onStep: s.absenceTeller(),
	}
	call.Input, _ = json.Marshal(map[string]string{"command": call.Script}) // strings always encode
	ctx, cancel := context.WithTimeoutCause(ctx, d.MaxWait, ErrCutOff)
	defer cancel()
	notice := time.AfterFunc(3*time.Second, func() {
		_, _ = fmt.Fprintln(s.stderr, "Assent is waiting for a person to approve this push. Let this command finish.")
	})
	defer notice.Stop()
	switch verdict := g.Decide(ctx, call); {
	case verdict.Decision == Approved:
		return time.Now(), nil
	case verdict.Decision == Passed:
		return approved, nil
	case errors.Is(context.Cause(ctx), ErrCutOff):
		return approved, advice("Nobody has answered yet, and this command may not wait any longer. The question stays open. " +
			"To go on waiting for it, run exactly: " + shell.Mask(call.Script))
	default:
		return approved, advice(verdict.Reason + "\nThe call that this is about: " + shell.Mask(call.Script))
	}
}

// absenceTeller says who is away, once, in the output of the agent's command.
func (s *Shim) absenceTeller() func(client.Step) {
	var told sync.Map
	return func(step client.Step) {
		notice := AwayNotice(step)
		if _, again := told.LoadOrStore(notice, true); notice != "" && !again {
			_, _ = fmt.Fprintln(s.stderr, "This push needs approval in Assent."+notice)
		}
	}
}

// approvalPath names the file that passes an approval on to a later push of the same call.
func (s *Shim) approvalPath(ctx context.Context, pushes []push.Push) string {
	var bindings []string
	for _, p := range pushes {
		bindings = append(bindings, p.Plan(ctx).Binding())
	}
	return filepath.Join(s.dir, "approved", hash(bindings...))
}
