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
	return agents.All().Where(func(a agent.Agent) bool { return a.Transcripts != nil })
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
