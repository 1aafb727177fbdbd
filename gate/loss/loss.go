// Package loss looks at the disk and at git, and works out what a call would destroy for good.
//
// A call passes only on evidence: what cannot be found or read is a loss too. Looking changes
// nothing, takes no git lock, and runs no program that a repository names. Paths have forward slashes
// throughout. docs/reference/losses.md says what passes and what asks.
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
	maxMoves  = 4 // of one thing in one call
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
}

// A Loss is something that could not be had back, or that the gate could not show to be safe.
type Loss struct {
	// Rule is a rule of the files or the git pack, such as "git/uncommitted-changes".
	Rule string
	// Command is an index into the call's commands, or -1 for a tool's own write.
	Command int
	// Count is how many things are at stake, or 0 if that is unknown. Items names the first of them for a person.
	Count int
	Items []string
	// Keys identify all that is at stake. If a later look finds a key that this one did not, more would be lost.
	Keys []string
	// Definite is set if the gate saw what would be lost, and unset if it only failed to see that nothing would.
	Definite bool
}

// Look returns what a script's commands would destroy. It changes nothing.
func Look(ctx context.Context, m Machine, commands []shell.Command) []Loss {
	if !slices.ContainsFunc(commands, mayDestroy) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	l := newLook(ctx, m)
	l.hiddenMatch = slices.ContainsFunc(commands, changesGlobs)
	for _, again := range []bool{false, true} { // again for late ones, once all that may come before them is known
		shown := 0
		for i, c := range commands {
			if len(c.Args) > 0 || len(c.Writes) > 0 { // a redirection on another machine goes by the command that leads there
				shown = i
			}
			if again { // a move is not to be judged against itself
				c.Effects = slices.DeleteFunc(slices.Clone(c.Effects), func(e shell.Effect) bool { return e.Sources != nil })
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
	l := newLook(ctx, m)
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
	return !among(rest, "- -c -e eval") && (program != "deno" || rest != "run") && !among(program, "python* ruby perl php")
}

// changesGlobs matches the commands that can make * match names that begin with a dot.
func changesGlobs(c shell.Command) bool {
	return len(c.Args) > 0 && among(c.Args[0].Text, "shopt setopt")
}

// A look is the work on one call.
type look struct {
	ctx context.Context
	Machine
	places
	earlier
	repositories map[string]*repository // by any folder in them; nil for a folder in none
	output       map[string]bool        // the answers of isIgnoredOutput
	hiddenMatch  bool                   // "*" may match a leading dot
	depth        int                    // how many moves have been followed back

	index     int  // of the command that is being judged
	scripted  bool // it is in a script of the project's
	losses    []Loss
	reported  map[report]bool // by key
	positions map[report]int  // in losses, by rule
}

type report struct {
	index int
	key   string
}

func newLook(ctx context.Context, m Machine) *look {
	if m.Getenv == nil {
		m.Getenv = func(string) string { return "" }
	}
	l := &look{
		ctx: ctx, Machine: m, earlier: newEarlier(), repositories: map[string]*repository{}, output: map[string]bool{},
		reported: map[report]bool{}, positions: map[report]int{},
	}
	l.places = l.findPlaces()
	return l
}

func (l *look) command(index int, c shell.Command) {
	l.index, l.scripted = index, slices.ContainsFunc(c.Via, isScript)
	for _, e := range c.Effects {
		l.effect(e)
		if l.ctx.Err() != nil {
			l.doubt(unknownReach, e.Target.Text+" (the look ran out of time)")
			return
		}
	}
	if c.Git != nil {
		l.git(c.Git)
	}
	if len(c.Args) > 0 && c.Args[0].Text == "patch" {
		l.unsettled = true
	}
}

// lose reports one thing that the gate has seen at stake. Its key is the item, and any details.
func (l *look) lose(rule, item string, details ...string) { l.report(rule, true, item, details) }

// doubt reports something that the gate could not show to be safe.
func (l *look) doubt(rule, item string) { l.report(rule, false, item, nil) }

// lossOf returns the current command's loss of one kind. The pointer is good until another is added.
func (l *look) lossOf(rule string) *Loss {
	i, ok := l.positions[report{l.index, rule}]
	if !ok {
		i, l.losses = len(l.losses), append(l.losses, Loss{Rule: rule, Command: l.index})
		l.positions[report{l.index, rule}] = i
	}
	return &l.losses[i]
}

func (l *look) report(rule string, definite bool, item string, details []string) {
	key := rule + "\x00" + item
	for _, detail := range details {
		key += "\x00" + detail
	}
	if l.reported[report{l.index, key}] {
		return
	}
	l.reported[report{l.index, key}] = true
	loss := l.lossOf(rule)
	loss.Count, loss.Keys, loss.Definite = loss.Count+1, append(loss.Keys, key), loss.Definite || definite
	if len(loss.Items) < maxItems {
		loss.Items = append(loss.Items, item)
	}
}
