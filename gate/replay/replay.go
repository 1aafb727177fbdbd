// Package replay judges the tool calls in agents' past transcripts, to show what the gate would
// have asked. It runs none of them, changes nothing, and uses no network.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"assent/approval/policy"
	"assent/gate"
	"assent/gate/agent"
	"assent/gate/agents"
	"assent/gate/install"
)

// Options say which calls to judge.
type Options struct {
	// Getenv locates the agents' folders.
	Getenv func(string) string
	// From and To bound the period, which excludes To. A zero time is no bound.
	From, To time.Time
	// Project, if set, is the absolute path of the folder that calls must have been made in or below.
	Project string
}

type replayer struct {
	Options
	gate   *gate.Gate
	report *Summary
	// seen has a hash of each call. Agents repeat calls in a transcript, and copy them into a fork's.
	seen map[uint64]bool
	seed maphash.Seed
}

// Agents returns those whose transcripts can be replayed.
func Agents() agents.List {
	return agents.All().Where(func(a agent.Agent) bool { return a.Transcripts != nil && a.Transcripts.Read != nil })
}

// Run judges the agents' past calls. What cannot be read is counted and skipped.
func Run(ctx context.Context, g *gate.Gate, opts Options) (*Summary, error) {
	r := &replayer{Options: opts, gate: g, report: newReport(), seen: map[uint64]bool{}, seed: maphash.MakeSeed()}
	for _, a := range Agents() {
		dir := a.Transcripts.Dir(install.Machine{Getenv: opts.Getenv})
		source := Source{Agent: a.Title, Folder: dir}
		err := doublestar.GlobWalk(os.DirFS(dir), a.Transcripts.Pattern, func(name string, _ fs.DirEntry) error {
			path := filepath.Join(dir, name)
			if err := r.read(ctx, a.Transcripts, path, &source); err != nil {
				r.report.Skipped.add(&r.report.Skipped.Files, fmt.Errorf("%s: %w", path, err))
			}
			return ctx.Err()
		}, doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, fmt.Errorf("read the transcripts in %s: %w", dir, err)
		}
		r.report.Sources = append(r.report.Sources, source)
	}
	r.report.finish()
	return r.report, nil
}

func (r *replayer) read(ctx context.Context, t *agent.Transcripts, path string, source *Source) error {
	switch info, err := os.Stat(path); {
	case err != nil:
		return err
	case info.ModTime().Before(r.From):
		return nil
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case strings.HasSuffix(path, ".zst"):
		return errors.New("it is compressed")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	source.Transcripts++
	return t.Read(ctx, path, file, func(calls []agent.PastCall, err error) {
		if err != nil || slices.ContainsFunc(calls, func(c agent.PastCall) bool { return c.At.IsZero() || c.Tool == "" }) {
			r.report.Skipped.Lines++
			return
		}
		for _, past := range calls {
			if r.inPeriod(past.At) && r.isNew(past) && r.judge(source.Agent, past) {
				source.Calls++
			}
		}
	})
}

func (r *replayer) inPeriod(at time.Time) bool {
	return !at.Before(r.From) && (r.To.IsZero() || at.Before(r.To))
}

func (r *replayer) isNew(past agent.PastCall) bool {
	key := maphash.Comparable(r.seed, [3]string{cmp.Or(past.ID, past.At.String()), past.Tool, string(past.Input)})
	seen := r.seen[key]
	r.seen[key] = true
	return !seen
}

func (r *replayer) inProject(dir string) bool {
	path, err := filepath.Rel(r.Project, dir)
	return r.Project == "" || err == nil && filepath.IsLocal(path)
}

// judge reports whether the call was counted.
func (r *replayer) judge(title string, past agent.PastCall) bool {
	if !filepath.IsAbs(past.Dir) { // the gate would take this process's folder for it
		past.Dir = string(filepath.Separator) + missingFolder
	}
	call, err := agent.ToolCall(past.Dir, past.Tool, past.Input)
	if !r.inProject(past.Dir) && !r.inProject(call.Dir) {
		return false
	}
	var o outcome
	if err == nil {
		call.Agent, call.Project = title, past.Project
		o, err = outcomeOf(r.gate, call)
	}
	if err != nil {
		r.report.Skipped.add(&r.report.Skipped.Calls, err)
		return false
	}
	r.report.add(past, o)
	return true
}

// missingFolder names a folder that is not there.
const missingFolder = "assent-replay-missing-folder"

// A group says how far today's verdict on a call can be trusted to be the verdict of its own day.
type group int

const (
	passed group = iota
	// asked and forbidden follow from the call itself.
	asked
	forbidden
	// askedByDisk and passedByDisk follow from files or a repository that may have changed since.
	askedByDisk
	passedByDisk
	// askedFolderGone and passedFolderGone are for a call whose working folder no longer exists.
	askedFolderGone
	passedFolderGone
)

type outcome struct {
	group   group
	reasons []gate.RuleReason
}

func outcomeOf(g *gate.Gate, call gate.Call) (outcome, error) {
	e, err := g.Explain(call)
	if err != nil {
		return outcome{}, err
	}
	folder, _ := os.Stat(call.Dir)
	switch gone := folder == nil; {
	case gone && len(e.Reasons) == 0:
		return outcome{group: passedFolderGone}, nil
	case gone:
		return outcome{askedFolderGone, e.Reasons}, nil
	case len(e.Reasons) == 0:
		return passOf(g, call)
	case !slices.ContainsFunc(e.Reasons, func(r gate.RuleReason) bool { return !dependsOnDisk(r) }):
		return outcome{askedByDisk, e.Reasons}, nil
	case e.Decision == "deny":
		return outcome{forbidden, e.Reasons}, nil
	}
	return outcome{asked, e.Reasons}, nil
}

// passOf finds out whether a command passed only on the evidence of today's disk, as git reset --hard
// does in a clean repository, by judging it again in a folder that can give no evidence.
func passOf(g *gate.Gate, call gate.Call) (outcome, error) {
	if call.Script == "" {
		return outcome{group: passed}, nil
	}
	project := cmp.Or(call.Project, call.Dir)
	call.Project, call.Dir = project, filepath.Join(project, missingFolder)
	call.Script = strings.ReplaceAll(call.Script, project, call.Dir)
	e, err := g.Explain(call)
	if slices.ContainsFunc(e.Reasons, dependsOnDisk) {
		return outcome{group: passedByDisk}, err
	}
	return outcome{group: passed}, err
}

// dependsOnDisk is true of what the gate found by looking at files or git, or by reading a script.
func dependsOnDisk(r gate.RuleReason) bool {
	rule, inPack := policy.PackRule(r.Rule)
	return len(r.Scripts) > 0 || inPack && rule.Detect == r.Rule
}
