// Package install puts the gate into the settings of Claude Code, Codex and Gemini CLI, takes it
// out again, and finds what would keep a harness from running it.
package install

import (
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

	"assent/internal/self"
)

//go:embed plugin/skills/costly-run/SKILL.md
var skill string

const showQR = "mcp__assent__show_qr"

// A Machine is where harnesses keep their settings.
type Machine struct {
	Getenv func(string) string
	// Root is put before the paths of the administrator's files.
	Root string
	// Managed has Install and Uninstall work on the administrator's files, not the person's.
	Managed bool
}

// A Report says what was done for one harness.
type Report struct {
	Title   string
	Changed []string
	// Notes holds what a person must still know or do.
	Notes []string
}

// Binary returns a lasting path of this program, for a harness to run.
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
		return fmt.Errorf("a harness would alter the path %q: move the program to one with no $ or control character", path)
	}
	return nil
}

// Install has a harness run binary as its gate. It keeps all else in the settings, and a repeat changes nothing.
func (m Machine) Install(harness, binary string) (Report, error) {
	l, err := m.open(harness)
	if err = errors.Join(err, checkBinary(binary)); err != nil {
		return Report{Title: l.title}, err
	}
	if runtime.GOOS == "windows" && (m.Managed || harness != "claude") {
		return Report{Title: l.title}, errors.New("on Windows only Claude Code's own settings can be written: use WSL for the rest")
	}
	if m.Managed {
		return m.installManaged(l, binary)
	}
	var notes []string
	managed, hookProgram := l.managedProgram(), binary
	if managed != "" {
		hookProgram = managed
		notes = append(notes, "The administrator's hooks in "+l.managed+" apply, so you get none of your own.")
	}
	if old, _ := readFile(l.skill); len(old) > 0 && string(old) != skill {
		notes = append(notes, l.skill+" differs from Assent's, and was kept. To replace it, delete it and install again.")
	}
	return m.commit(l, append(l.additions(binary, managed != ""), l.addExtension(hookProgram)...), notes...)
}

func (m Machine) installManaged(l layout, binary string) (Report, error) {
	notes := []string{
		"Every user must be able to run " + binary + ", and none to replace it.",
		"Each of them runs `assent gate install` once, for the MCP server and the skill.",
	}
	if l.extension != "" {
		notes = append(notes, "Until they do, the gate is off in folders that Gemini CLI does not trust, and `assent doctor` fails.")
	}
	return m.commit(l, []edit{{l.managed, editJSON(func(d *document) { l.addHooks(d, binary) })}}, notes...)
}

// managedProgram returns the program that the administrator's hooks run, or "" if there are none.
func (l layout) managedProgram() string { return firstHandler(load(l.managed), l.events[0]).program() }

func (l layout) additions(binary string, managed bool) []edit {
	servers := editJSON(func(d *document) { l.addServer(d, binary) })
	if l.name == "codex" {
		servers = editCodexServer(binary)
	}
	settings := editJSON(func(d *document) {
		if managed { // with both, people would be asked twice
			removeHooks(d)
		} else {
			l.addHooks(d, binary)
		}
		if l.name == "claude" {
			addClaudeExtras(d, binary)
		}
	})
	return []edit{{l.hooks, settings}, {l.servers, servers}, {l.skill, addSkill}}
}

// Uninstall removes what Install added, whichever binary it named.
func (m Machine) Uninstall(harness string) (Report, error) {
	l, err := m.open(harness)
	if err != nil {
		return Report{Title: l.title}, err
	}
	if m.Managed {
		return m.commit(l, []edit{{l.managed, editJSON(removeHooks)}}, "Users who relied on these hooks now have none until they run `assent gate install`.")
	}
	servers := editJSON(removeServer)
	if l.name == "codex" {
		servers = editCodexServer("")
	}
	settings := editJSON(func(d *document) {
		removeHooks(d)
		removeClaudeExtras(d)
	})
	var notes []string
	if l.managedProgram() != "" {
		notes = append(notes, "The administrator's hooks in "+l.managed+" still apply.")
	}
	ownFiles := append(l.removeExtension(), edit{l.skill, removeSkill})
	report, err := m.commit(l, append([]edit{{l.hooks, settings}, {l.servers, servers}}, ownFiles...), notes...)
	for _, e := range ownFiles {
		if dir := filepath.Dir(e.path); slices.Contains(report.Changed, e.path) && !isLink(dir) {
			_ = os.Remove(dir) // only if empty
		}
	}
	return report, err
}

func (m Machine) open(harness string) (layout, error) {
	l, err := m.layout(harness)
	if err == nil && !m.Managed && !filepath.IsAbs(l.dir) {
		err = fmt.Errorf("the settings folder %q is not an absolute path: set HOME, or the harness's own variable, to one", l.dir)
	}
	return l, err
}

func (m Machine) commit(l layout, edits []edit, notes ...string) (Report, error) {
	mode := os.FileMode(0o600)
	if m.Managed {
		mode = 0o644
	}
	changed, err := commit(edits, mode)
	if m.Managed && errors.Is(err, os.ErrPermission) {
		err = fmt.Errorf("%w; --managed needs sudo", err)
	}
	if err != nil {
		notes = nil
	}
	return Report{l.title, slices.Compact(changed), notes}, err
}

type statusLine struct {
	Type            string `json:"type"`
	Command         string `json:"command"`
	RefreshInterval int    `json:"refreshInterval"`
}

// ours is false for a person's own line that merely includes the gate's.
func (s statusLine) ours() bool {
	word, ok := strings.CutSuffix(s.Command, " gate statusline")
	return ok && self.Quote(unquote(word)) == word
}

func addClaudeExtras(d *document, binary string) {
	if !slices.Contains(get[[]string](d, "/permissions/allow"), showQR) {
		d.add("/permissions/allow", showQR)
	}
	command := self.Quote(binary) + " gate statusline"
	if d.find("/statusLine") == nil {
		d.set("/statusLine", statusLine{"command", command, 1})
	} else if get[statusLine](d, "/statusLine").ours() {
		d.set("/statusLine/command", command)
	}
}

func removeClaudeExtras(d *document) {
	if get[statusLine](d, "/statusLine").ours() {
		d.remove("/statusLine")
	}
	if i := slices.Index(get[[]string](d, "/permissions/allow"), showQR); i >= 0 {
		d.remove(fmt.Sprint("/permissions/allow/", i))
	}
}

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
	return nil, errEmptied
}
