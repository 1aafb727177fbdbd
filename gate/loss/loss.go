// Package loss looks at the disk and at git, and works out what a call would destroy for good.
//
// A call is allowed only on evidence that nothing is lost, so whatever cannot be found or read is reported too.
// Inspecting changes nothing, takes no git lock, and runs no program that a repository names. All paths have forward
// slashes. docs/losses.md says which calls need approval.
package loss

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/gate/shell"
)

const (
	timeLimit = 10 * time.Second
	maxItems  = 20
	maxMoves  = 4 // how many moves of one file are traced back
)

// The kinds of loss. Each is a rule of the files or the git pack.
const (
	uncommittedWork = "files/uncommitted-work"
	irreplaceable   = "files/ignored-files"
	wholeFolder     = "files/folder"
	wholeRepository = "files/repository"
	deleteOutside   = "files/delete-outside"
	replaceOutside  = "files/overwrite-outside"
	wholeTemp       = "files/temporary-folder"
	startupFile     = "files/startup"
	systemFile      = "files/system"
	shredded        = "files/shred"
	otherMachine    = "files/other-machine"
	notFound        = "files/not-found"
	unknownReach    = "files/unknown-reach"
	changedEarlier  = "files/changed-earlier"

	uncommittedChanges = "git/uncommitted-changes"
	untrackedFiles     = "git/untracked-files"
	droppedStashes     = "git/stashes"
	unmergedCommits    = "git/unmerged-commits"
	rewrittenHistory   = "git/rewrite-history"
	prunedHistory      = "git/prune-history"
	otherRepository    = "git/other-repository"
	unknownDiscard     = "git/unknown-discard"
)

// A Machine is where a call runs.
type Machine struct {
	Home, Project string
	Getenv        func(string) string
	// Environ is the environment to run git in. Nil means this process's.
	Environ []string
	// AgentNotes lists, with spaces between them, the paths in the home where agents keep their own notes.
	AgentNotes string
}

// A Loss is something that could not be recovered, or that the gate could not show to be safe.
type Loss struct {
	// Rule is a rule of the files or the git pack, such as "git/uncommitted-changes".
	Rule string
	// Command is an index into the call's commands, or -1 for a tool's own write.
	Command int
	// Count is how many things are at stake, or 0 if that is unknown. Items names the first of them for a person.
	Count int
	Items []string
	// Keys identify everything at stake. If a later inspection finds a new key, more would be lost than was approved.
	Keys []string
	// Definite is set if the gate saw what would be lost. It is unset if the gate only could not rule a loss out.
	Definite bool
}

// Look returns what a script's commands would destroy. It changes nothing.
func Look(ctx context.Context, m Machine, commands []shell.Command) []Loss {
	if !slices.ContainsFunc(commands, mayDestroy) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	l := newInspector(ctx, m)
	l.hiddenMatch = slices.ContainsFunc(commands, changesGlobs)
	for _, again := range []bool{false, true} { // the second pass rejudges Late commands, now that all others are known
		shown := 0
		for i, c := range commands {
			if len(c.Args) > 0 || len(c.Writes) > 0 { // a remote redirection is reported under the command that leads there
				shown = i
			}
			if again { // do not judge a move against its own result
				c.Effects = slices.DeleteFunc(slices.Clone(c.Effects), func(e shell.FileChange) bool { return e.Sources != nil })
			}
			if !again || c.Late {
				l.command(shown, c)
			}
		}
	}
	return l.losses
}

// OfWrites is [Look] for a tool that itself writes or removes files, given as absolute paths.
func OfWrites(ctx context.Context, m Machine, paths []string) []Loss {
	if len(paths) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	l := newInspector(ctx, m)
	l.index = -1
	for _, p := range paths {
		l.write(shell.Target{Text: p, Path: filepath.ToSlash(p)}, toolWrite)
	}
	return l.losses
}

func mayDestroy(c shell.Command) bool {
	return len(c.Effects) > 0 || c.Git != nil && discarder(c.Git.Sub) != nil
}

// isScript is false for a label of [shell.Command.Via] that stands for code in the call itself, such as "python3 -c".
func isScript(label string) bool {
	program, rest, _ := strings.Cut(label, " ")
	return !matchesAny(rest, "- -c -e eval") && (program != "deno" || rest != "run") && !matchesAny(program, "python* ruby perl php")
}

// changesGlobs matches the commands that can make * match names that begin with a dot.
func changesGlobs(c shell.Command) bool {
	return len(c.Args) > 0 && matchesAny(c.Args[0].Text, "shopt setopt")
}

// An inspector is the state of one call's inspection.
type inspector struct {
	ctx context.Context
	Machine
	places
	earlier
	repositories map[string]*repository // by any folder in them; nil for a folder in none
	output       map[string]bool        // the answers of isIgnoredOutput
	hiddenMatch  bool                   // "*" may match a leading dot
	depth        int                    // how many moves have been followed back

	index     int  // of the command that is being judged
	inScript  bool // it is in a script of the project's
	losses    []Loss
	reported  map[lossKey]bool // by key
	positions map[lossKey]int  // in losses, by rule
}

type lossKey struct {
	index int
	key   string
}

func newInspector(ctx context.Context, m Machine) *inspector {
	if m.Getenv == nil {
		m.Getenv = func(string) string { return "" }
	}
	l := &inspector{
		ctx: ctx, Machine: m, earlier: newEarlier(), repositories: map[string]*repository{}, output: map[string]bool{},
		reported: map[lossKey]bool{}, positions: map[lossKey]int{},
	}
	l.places = l.findPlaces()
	return l
}

func (l *inspector) command(index int, c shell.Command) {
	l.index, l.inScript = index, slices.ContainsFunc(c.Via, isScript)
	for _, e := range c.Effects {
		l.effect(e)
		if l.ctx.Err() != nil {
			l.mayLose(unknownReach, e.Target.Text+" (the look ran out of time)")
			return
		}
	}
	if c.Git != nil {
		l.git(c.Git)
	}
	if len(c.Args) > 0 && c.Args[0].Text == "patch" {
		l.dirty = true
	}
}

// lose reports a definite loss. The item and any details make up its key.
func (l *inspector) lose(rule, item string, details ...string) { l.report(rule, true, item, details) }

// mayLose reports a possible loss: something that the gate could not show to be safe.
func (l *inspector) mayLose(rule, item string) { l.report(rule, false, item, nil) }

// lossOf returns the current command's loss of one kind. The pointer is valid until another is added.
func (l *inspector) lossOf(rule string) *Loss {
	i, ok := l.positions[lossKey{l.index, rule}]
	if !ok {
		i, l.losses = len(l.losses), append(l.losses, Loss{Rule: rule, Command: l.index})
		l.positions[lossKey{l.index, rule}] = i
	}
	return &l.losses[i]
}

func (l *inspector) report(rule string, definite bool, item string, details []string) {
	key := rule + "\x00" + item
	for _, detail := range details {
		key += "\x00" + detail
	}
	if l.reported[lossKey{l.index, key}] {
		return
	}
	l.reported[lossKey{l.index, key}] = true
	loss := l.lossOf(rule)
	loss.Count, loss.Keys, loss.Definite = loss.Count+1, append(loss.Keys, key), loss.Definite || definite
	if len(loss.Items) < maxItems {
		loss.Items = append(loss.Items, item)
	}
}
