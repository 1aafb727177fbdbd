// Package install puts the gate into a coding agent's settings, takes it out again, and finds what
// would keep the agent from running it. What differs between agents comes from their own packages.
package install

import (
	"cmp"
	_ "embed" // the skill
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"assent/gate/settings"
)

//go:embed plugin/skills/costly-run/SKILL.md
var skill string

// An Installer manages the gate's entries in one agent's settings. [Layout] and [Module] implement it.
type Installer interface {
	// Found reports whether the agent has settings on this machine, or a program on PATH.
	Found() bool
	// Install has the agent run binary as its gate. It keeps all other settings, and a repeat changes nothing.
	Install(binary string) (Changes, error)
	// Uninstall removes what Install added, whichever binary it named.
	Uninstall() (Changes, error)
	// Check reports what would keep the agent from running the gate in a project, which may be "".
	Check(projectDir string) []Diagnosis
}

// Changes says what was done for one agent.
type Changes struct {
	Changed []string
	// Notes lists what the user must still know or do.
	Notes []string
}

// Binary returns a lasting path of this program, for an agent to run.
func Binary() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program: %w", err)
	}
	// A package manager's link outlives the version that it points to.
	if link, err := exec.LookPath("assent"); err == nil {
		if target, _ := filepath.EvalSymlinks(link); target == path {
			return link, nil
		}
	}
	return path, nil
}

func checkBinary(path string) error {
	switch {
	case strings.Contains(filepath.ToSlash(path), "/go-build"):
		return errors.New("what `go run` builds does not last, and hooks need a program that does: run `go install ./cmd/assent`, then `assent gate install`")
	case !utf8.ValidString(path) || strings.ContainsFunc(path, func(r rune) bool { return r == '$' || unicode.IsControl(r) }):
		return fmt.Errorf("an agent would alter the path %q: move the program to one with no $ or control character", path)
	}
	return nil
}

// A hookWriter puts the hooks themselves into the user's file or the administrator's.
type hookWriter interface {
	addHooks(path, binary string) []settings.Edit
	removeHooks(path string) []settings.Edit
	// managedProgram returns the program that the administrator's hooks run, or "" if there are none.
	managedProgram() string
}

// Install implements [Installer].
func (l Layout) Install(binary string) (Changes, error) { return l.install(l, binary) }

func (l Layout) install(w hookWriter, binary string) (Changes, error) {
	if err := errors.Join(l.checkDir(), checkBinary(binary)); err != nil {
		return Changes{}, err
	}
	if runtime.GOOS == "windows" && (l.Managed || !l.Windows) {
		return Changes{}, errors.New("on Windows these settings cannot be written: use WSL")
	}
	if l.Managed {
		return l.commit(w.addHooks(l.ManagedFile, binary), append([]string{
			"Every user must be able to run " + binary + ", and none to replace it.",
			"Each of them runs `assent gate install` once, for the MCP server and the skill.",
		}, l.ManagedNotes...))
	}
	var notes []string
	hooks, managed := w.addHooks(l.HooksFile, binary), w.managedProgram()
	if managed != "" { // with both sets of hooks, people would be asked twice
		hooks = w.removeHooks(l.HooksFile)
		notes = append(notes, "The administrator's hooks in "+l.ManagedFile+" apply, so you get none of your own.")
	}
	if old, _ := settings.ReadFile(l.skillFile()); len(old) > 0 && string(old) != skill {
		notes = append(notes, l.skillFile()+" differs from Assent's, and was kept. To replace it, delete it and install again.")
	}
	if l.Add != nil {
		hooks = append(hooks, l.Add(l, binary, cmp.Or(managed, binary))...)
	}
	return l.commit(append(hooks, settings.Edit{Path: l.skillFile(), Apply: addSkill}), notes)
}

// Uninstall implements [Installer].
func (l Layout) Uninstall() (Changes, error) { return l.uninstall(l) }

func (l Layout) uninstall(w hookWriter) (Changes, error) {
	if err := l.checkDir(); err != nil {
		return Changes{}, err
	}
	if l.Managed {
		return l.commit(w.removeHooks(l.ManagedFile),
			[]string{"Users who relied on these hooks now have none until they run `assent gate install`."})
	}
	var notes []string
	if w.managedProgram() != "" {
		notes = append(notes, "The administrator's hooks in "+l.ManagedFile+" still apply.")
	}
	edits := append(w.removeHooks(l.HooksFile), l.Remove...)
	for _, path := range l.OwnFiles {
		edits = append(edits, settings.Edit{Path: path, Apply: func([]byte) ([]byte, error) { return nil, settings.ErrEmptied }})
	}
	report, err := l.commit(append(edits, settings.Edit{Path: l.skillFile(), Apply: removeSkill}), notes)
	for _, path := range append(l.OwnFiles, l.skillFile()) {
		if dir := filepath.Dir(path); slices.Contains(report.Changed, path) && !settings.IsLink(dir) {
			_ = os.Remove(dir) // only if empty
		}
	}
	return report, err
}

func (l Layout) checkDir() error {
	if !l.Managed && !filepath.IsAbs(l.Dir) {
		return fmt.Errorf("the settings folder %q is not an absolute path: set HOME, or the agent's own variable, to one", l.Dir)
	}
	return nil
}

func (l Layout) commit(edits []settings.Edit, notes []string) (Changes, error) {
	mode := os.FileMode(0o600)
	if l.Managed {
		mode = 0o644
	}
	changed, err := settings.Commit(edits, mode)
	if l.Managed && errors.Is(err, os.ErrPermission) {
		err = fmt.Errorf("%w; --managed needs sudo", err)
	}
	if err != nil {
		notes = nil
	}
	return Changes{slices.Compact(changed), notes}, err
}

func (l Layout) skillFile() string { return filepath.Join(l.Dir, "skills", "costly-run", "SKILL.md") }

func addSkill(old []byte) ([]byte, error) {
	if len(old) > 0 {
		return old, nil
	}
	return []byte(skill), nil
}

func removeSkill(old []byte) ([]byte, error) {
	if string(old) != skill {
		return old, nil
	}
	return nil, settings.ErrEmptied
}
