package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/gate/shell"
	"assent/internal/self"
)

// The commits of `git commit && git push` do not exist when the agent's hook runs. So the call runs with a
// prelude, which puts a shim named git first on PATH, and the shim asks when the script gets to the push.

// allowProtocol lists the transports that git may use. The prelude empties it and the shim restores it,
// so a git that is reached any other way can contact no remote.
const allowProtocol = "GIT_ALLOW_PROTOCOL"

// keepShim is how long a shim's folder is kept for a call that may still be running.
const keepShim = 7 * 24 * time.Hour

// A Prelude is shell code that an agent can run before a call's script.
type Prelude struct {
	// MaxWait is how long the script may wait for an answer.
	MaxWait time.Duration
	// OtherHook names a file with another hook, whose answer could make the agent drop the code; or returns "".
	OtherHook func() string
	// Code is set by the gate. Unless it is empty, the call must run with it or not at all.
	Code string
}

// A deferredCall is what the shim needs to know of the call that it runs in.
type deferredCall struct {
	Agent, Session, Tool     string
	Dir, Project, Transcript string
	// Login identifies the hook's login. The script's shell may see other variables and files.
	Login         string
	MaxWait       time.Duration `json:"Patience"`
	AllowProtocol string
	Pushes        []expectedPush
	// Root is the project's folder, if every push that the script shows is known to start inside it.
	Root string
}

// An expectedPush is one that the script shows.
type expectedPush struct {
	// Args is git's arguments, or nil if they are not known or may not be stored.
	Args []string
	// Script names the project's scripts that lead to it.
	Script string
	// Follows is set if it starts in the same folder as the push before, and nothing between them changes what it sends.
	Follows bool
}

// askLater reports whether the call's pushes are left to the shim. It fails if they would have to be, and cannot.
func (g *Gate) askLater(j *judgement) (bool, error) {
	i := slices.IndexFunc(j.hits, func(h hit) bool { return h.isPush() && h.activity.command.Push.After != "" })
	if i < 0 {
		return false, nil
	}
	refuse := func(why string) (bool, error) { return false, splitTheCall(j.hits[i].activity.command, why) }
	prelude := j.call.Prelude
	if prelude == nil {
		return refuse("")
	} else if prelude.Code != "" {
		return true, nil
	}
	commands := g.commands(j.call)
	if !shell.PushesInherit(commands, allowProtocol) {
		return refuse("Assent cannot wait for a push that may run as another user, on another machine or in another environment. ")
	}
	if file := prelude.OtherHook(); file != "" {
		return refuse("Assent cannot wait for the push, because another hook, in " + g.shortPath(file) + ", could undo that. ")
	}
	if _, err := g.Client(); err != nil {
		return false, err
	}
	dir, err := g.writeShim(g.deferred(j, commands))
	if err != nil {
		return false, fmt.Errorf("prepare to ask at the push: %w", err)
	}
	prelude.Code = fmt.Sprintf("export PATH=%s:\"$PATH\" %s= # Assent asks when git gets to the push\n", self.Quote(filepath.Join(dir, "bin")), allowProtocol)
	return true, nil
}

// splitTheCall refuses a push whose commits are not known yet. why is empty, or a sentence and a space.
func splitTheCall(c shell.Command, why string) error {
	next := "Run the other commands first, and then the push by itself."
	if len(c.Via) > 0 {
		next = fmt.Sprintf("The push is in %q: run its other steps first and then the push by itself, or ask the user to run it.", shell.MaskText(c.Via[len(c.Via)-1]))
	}
	return advice(fmt.Sprintf("Nothing ran. An approval covers the very commits that are pushed, and they are not known until %q has run. %s%s",
		shell.MaskText(c.Push.After), why, next))
}

func (g *Gate) deferred(j *judgement, commands []shell.Command) deferredCall {
	c := j.call
	d := deferredCall{
		Agent: c.Agent, Session: c.Session, Tool: c.Tool, Dir: c.Dir, Project: c.Project, Transcript: c.Transcript,
		Login: g.cachePath(), MaxWait: c.Prelude.MaxWait, AllowProtocol: g.cfg.Getenv(allowProtocol), Root: j.root,
	}
	var previous *shell.Command
	for _, command := range commands {
		if command.Push == nil {
			if command.Disturbs() {
				previous = nil
			}
			continue
		}
		args := storableArgs(command)
		d.Pushes = append(d.Pushes, expectedPush{
			Args: args, Script: shell.MaskText(strings.Join(command.Via, " → ")),
			Follows: previous != nil && args != nil && command.Dir != "" && command.Dir == previous.Dir && slices.Equal(command.Env, previous.Env),
		})
		if previous = &command; len(command.Push.Git) > 0 || !isInside(command.Dir, j.root) {
			d.Root = ""
		}
	}
	return d
}

func storableArgs(c shell.Command) (args []string) {
	for _, word := range c.Args[1:] {
		if !word.Literal || shell.MaskText(word.Text) != word.Text {
			return nil
		}
		args = append(args, word.Text)
	}
	return args
}

// isInside follows links, and is false if either folder does not exist.
func isInside(dir, outer string) bool {
	if dir == "" || outer == "" {
		return false
	}
	dir, errDir := filepath.EvalSymlinks(dir)
	outer, errOuter := filepath.EvalSymlinks(outer)
	below, err := filepath.Rel(outer, dir)
	return errDir == nil && errOuter == nil && err == nil && filepath.IsLocal(below)
}

// writeShim makes the folder of one call's shim, and removes old ones.
func (g *Gate) writeShim(call deferredCall) (dir string, err error) {
	shims := filepath.Join(g.cfg.CacheDir, "shims")
	if err := os.MkdirAll(shims, 0o700); err != nil {
		return "", err
	}
	removeOlder(shims, keepShim)
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(shims, ""); err != nil {
		return "", err
	}
	if err := writeJSON(filepath.Join(dir, "call.json"), call); err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(dir, "bin"), 0o700); err != nil {
		return "", err
	}
	script := fmt.Sprintf("#!/bin/sh\nexec %s git shim %s \"$@\"\n", self.Quote(program), self.Quote(dir))
	return dir, os.WriteFile(filepath.Join(dir, "bin", "git"), []byte(script), 0o700)
}
