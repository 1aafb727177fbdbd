package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/gate"
)

// A Finding is one result of Check. If neither OK nor Warning is set, the gate does not work as it should.
type Finding struct {
	OK, Warning bool
	// Expected marks a failure that follows every installation, until the person takes the next step.
	Expected  bool
	Text, Fix string
}

// Check is Machine.Check for this machine.
func Check(harness, projectDir string) (present bool, findings []Finding) {
	return Machine{Getenv: os.Getenv}.Check(harness, projectDir)
}

// Check reports whether a harness is here, and what would keep it from running the gate in a project.
// The harnesses themselves say nothing of these. projectDir may be empty.
func (m Machine) Check(harness, projectDir string) (present bool, findings []Finding) {
	if !slices.Contains(m.Found(), harness) {
		return false, nil
	}
	l, _ := m.layout(harness)
	c := &checker{Machine: m, layout: l, projectDir: projectDir, reinstall: "run `assent gate install " + harness + "`"}
	c.read()
	switch c.checkHooks(); harness {
	case "claude":
		c.checkClaude()
	case "codex":
		c.checkCodex()
	case "gemini":
		c.checkGemini()
	}
	c.checkVersion()
	return true, c.result()
}

// A source is one settings file.
type source struct {
	*document
	path    string
	managed bool
}

type checker struct {
	Machine
	layout
	reinstall string
	// projectDir may be empty.
	projectDir string
	// sources runs from the weakest file to the strongest. Those with the gate's hooks are also in gated.
	sources, gated []source
	plugin         bool
	findings       []Finding
}

func (c *checker) fail(fix, format string, args ...any) {
	c.note(Finding{Text: fmt.Sprintf(format, args...), Fix: fix})
}

func (c *checker) warn(fix, format string, args ...any) {
	c.note(Finding{Warning: true, Text: fmt.Sprintf(format, args...), Fix: fix})
}

func (c *checker) note(f Finding) {
	if !slices.Contains(c.findings, f) {
		c.findings = append(c.findings, f)
	}
}

func (c *checker) result() []Finding {
	if slices.ContainsFunc(c.findings, func(f Finding) bool { return !f.Warning }) {
		return c.findings
	}
	return append([]Finding{{OK: true, Text: "the gate's hooks are in " + c.places()[0]}}, c.findings...)
}

func (c *checker) places() (places []string) {
	for _, s := range c.gated {
		places = append(places, s.path)
	}
	if c.plugin {
		places = append(places, "the plugin")
	}
	return places
}

func load(path string) *document {
	content, err := readFile(path)
	if err != nil {
		return &document{err: err}
	}
	return parseDocument(content)
}

func (c *checker) read() {
	paths := []string{c.hooks}
	if dir := filepath.Join(c.projectDir, "."+c.name); c.projectDir != "" {
		if dir != c.dir {
			paths = append(paths, filepath.Join(dir, filepath.Base(c.hooks)))
		}
		if c.name == "claude" {
			paths = append(paths, filepath.Join(dir, "settings.local.json"))
		}
	}
	managed := []string{c.managed}
	if dir := filepath.Dir(c.managed); c.name == "claude" {
		dropIns, _ := filepath.Glob(filepath.Join(dir, "*.json"))
		managed = append([]string{filepath.Join(dir, "..", "managed-settings.json")}, dropIns...)
	}
	for i, path := range append(paths, managed...) {
		s := source{load(path), path, i >= len(paths)}
		if c.sources = append(c.sources, s); len(ourHandlers(s.document, c.events[0])) > 0 {
			c.gated = append(c.gated, s)
		}
		c.checkFile(s)
	}
	if c.name == "claude" {
		c.plugin = c.pluginEnabled()
	}
}

// setting returns the strongest file's value, and that file.
func setting[T any](c *checker, pointer string) (value T, from source) {
	for _, s := range c.sources {
		if s.find(pointer) != nil {
			value, from = get[T](s.document, pointer), s
		}
	}
	return value, from
}

// checkFile looks for what makes a harness drop a whole file.
func (c *checker) checkFile(s source) {
	switch {
	case s.err != nil:
		c.fail("correct the file", "%s cannot be read: %v", s.path, s.err)
	case len(c.gated) == 0 || c.gated[len(c.gated)-1].path != s.path:
	case c.name == "gemini" && hasTrailingComma(s.document):
		c.fail("remove it", "%s has a trailing comma, which %s cannot read", s.path, c.title)
	case c.name != "gemini" && !s.root.IsStandard():
		c.fail("remove them", "%s has comments or trailing commas, which %s cannot read", s.path, c.title)
	case c.name != "claude" && s.mark != "":
		c.fail("save it as UTF-8 without one", "%s starts with a byte order mark, which %s cannot read", s.path, c.title)
	default:
		for _, fault := range mistyped(s.document, c.name) {
			c.fail("correct it", "in %s, %s; one such field can make %s drop the file's hooks", s.path, fault, c.title)
		}
	}
}

func (c *checker) checkHooks() {
	switch places := c.places(); {
	case len(places) == 0:
		c.fail(c.reinstall, "the gate is not installed")
	case len(places) > 1:
		fix := "keep one; `assent gate uninstall " + c.name + "` removes your own"
		if c.hasManagedHooks() && c.gated[0].path == c.hooks {
			fix = c.reinstall + ", which keeps only the administrator's"
		}
		c.fail(fix, "the gate's hooks are in both %s, so people may be asked twice", strings.Join(places, " and "))
	}
	for _, s := range c.gated {
		for _, event := range c.events {
			c.checkEvent(s, event)
		}
	}
}

// rewrite is the fix for faulty hooks in s.
func (c *checker) rewrite(s source) string {
	if s.managed {
		return "run `sudo assent gate install --managed " + c.name + "`"
	}
	return c.reinstall
}

func (c *checker) checkEvent(s source, event string) {
	fix, found := c.rewrite(s), ourHandlers(s.document, event)
	if len(found) != 1 {
		c.fail(fix, "%s has %d of the gate's hooks for %s, and needs one", s.path, len(found), event)
		return
	}
	if !matchesAll(s.document, found[0]) || s.find(found[0]+"/if") != nil {
		c.fail(fix, "in %s, a matcher or condition keeps some calls from the gate", s.path)
	}
	h := get[handler](s.document, found[0])
	for _, fault := range c.faults(h) {
		c.fail(fix, "in %s, the hook %s", s.path, fault)
	}
	if c.name == "claude" && !c.noShell && !h.shellBlocks() {
		c.warn(fix, "if the hook in %s crashes, Cursor lets the call run", s.path)
	}
}

func (c *checker) faults(h handler) (faults []string) {
	if program := h.program(); !c.canRun(program) {
		faults = append(faults, "names "+program+", which cannot be run")
	}
	if !strings.Contains(h.Command+" "+strings.Join(h.Args, " "), "--harness "+c.name) {
		faults = append(faults, "answers in another harness's form")
	}
	if h.Type != "command" || h.Async {
		faults = append(faults, "is not a command that the harness waits for")
	}
	if want := c.timeout(gate.HookTimeout); h.Timeout < want || h.Timeout >= 1<<31 {
		faults = append(faults, fmt.Sprintf("has timeout %.0f, not %.0f, so it can be dropped or cut off while people decide", h.Timeout, want))
	}
	if c.name == "gemini" && !h.shellBlocks() || c.name != "gemini" && h.OnFailure != "block" {
		faults = append(faults, "lets the call run if it crashes")
	}
	return faults
}
