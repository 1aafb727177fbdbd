package install

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"assent/gate/settings"
)

// A Machine is where agents keep their settings.
type Machine struct {
	Getenv func(string) string
	// Root is put before the paths of the administrator's files.
	Root string
	// Managed selects the administrator's files, not the user's, for installing and uninstalling.
	Managed bool
}

// A Layout is the [Installer] of an agent whose JSON settings list hooks under each event.
type Layout struct {
	Machine
	// Name is the agent's program, and its value of --harness. Title is for messages.
	Name, Title string
	// Windows is set if the user's settings can be written on Windows.
	Windows bool
	// Oldest is zero if the agent's version cannot be asked for.
	Oldest Version

	// Dir is the user's folder. HooksFile and ManagedFile get the user's hooks and the administrator's.
	Dir, HooksFile, ManagedFile string
	// ProjectFiles, which are patterns relative to a project, and then SystemFiles are the other files that the agent
	// reads, from the weakest to the strongest. SystemFiles includes ManagedFile.
	ProjectFiles, SystemFiles []string
	// AllowsComments and AllowsMark say whether the agent can read JSON with comments, or with a byte order mark.
	AllowsComments, AllowsMark bool
	// Schema lists the values, outside the hooks, whose wrong type makes the agent ignore a whole file.
	Schema settings.ExpectedKinds

	// Flat is set if an event lists its hooks directly, not in groups. Such a file also states its version.
	Flat bool
	// Events are those that can run something, the one for tools first.
	Events []string
	// StartEvent is the agent's name for [SessionStart], if it has another.
	StartEvent  string
	TimeoutUnit time.Duration
	// Timeout, if set, replaces [gate.HookTimeout], and is passed on to the gate as --timeout.
	Timeout time.Duration
	// IgnoresOnFailure is set if only the hook's own command can block a call when the gate fails.
	IgnoresOnFailure bool
	// Adapt, if set, changes a hook before it is written.
	Adapt func(h *Handler, event string)

	// Add and Remove are the edits besides the user's hooks and the skill. The hooks run hookProgram,
	// which is not binary if they are the administrator's.
	Add    func(l Layout, binary, hookProgram string) []settings.Edit
	Remove []settings.Edit
	// OwnFiles are those that Add creates for the gate alone. Uninstall deletes them.
	OwnFiles []string
	// ManagedNotes are shown after an installation in ManagedFile.
	ManagedNotes []string

	// Inspect looks for the agent's own ways of switching the gate off.
	Inspect func(*Checker)
	// HasPlugin, if set, reports whether the gate is enabled as a plugin.
	HasPlugin func(*Checker) bool
	// AddOns returns patterns, relative to Dir, for the folders of plugins and extensions.
	AddOns func(*Checker) []string
}

// Found implements [Installer].
func (l Layout) Found() bool { return exists(l.Dir) || exists(l.ManagedFile) || l.CanRun(l.Name) }

// Home returns the user's home folder.
func (m Machine) Home() string { return cmp.Or(m.Getenv("HOME"), m.Getenv("USERPROFILE")) }

// SystemDir returns the administrator's folder for an agent, given its names on Linux and macOS.
func (m Machine) SystemDir(linux, mac string) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(m.Root, "/Library/Application Support", mac)
	}
	return filepath.Join(m.Root, "/etc", linux)
}

// CanRun takes an absolute path, or a name to look for on PATH.
func (m Machine) CanRun(program string) bool { return m.lookPath(program) != "" }

// lookPath returns "" for a program that cannot be run.
func (m Machine) lookPath(program string) string {
	places := []string{program}
	if !filepath.IsAbs(program) {
		places = nil
		for _, dir := range filepath.SplitList(m.Getenv("PATH")) {
			places = append(places, filepath.Join(dir, program))
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
