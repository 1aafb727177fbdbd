package install

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"assent/gate"
	"assent/gate/settings"
)

// A Diagnosis is one result of a check. If neither OK nor Warning is set, the gate does not work as it should.
type Diagnosis struct {
	OK, Warning bool
	// Expected marks a failure that follows every installation, until the user takes the next step.
	Expected  bool
	Text, Fix string
}

// A SettingsFile is one of the files that an agent reads. Managed marks the administrator's.
type SettingsFile struct {
	*settings.Document
	Managed bool
}

// A Checker collects the findings about one agent's settings, as they apply in one project.
type Checker struct {
	Layout
	// ProjectDir may be empty.
	ProjectDir string
	// Files runs from the weakest file to the strongest. Those with the gate's hooks are also in Gated.
	Files, Gated []SettingsFile
	// Plugin is set if the gate is enabled as a plugin.
	Plugin   bool
	findings []Diagnosis
}

// Check implements [Installer]. The agents themselves report none of these faults.
func (l Layout) Check(projectDir string) []Diagnosis {
	c := l.checker(projectDir)
	for _, file := range c.Files {
		c.checkFile(file)
	}
	c.checkPlaces()
	for _, file := range c.Gated {
		for _, event := range c.Events {
			c.CheckEvent(file, event)
		}
	}
	return c.finish()
}

// finish makes the checks that every agent has, and returns all findings.
func (c *Checker) finish() []Diagnosis {
	c.Inspect(c)
	c.checkVersion()
	if slices.ContainsFunc(c.findings, func(f Diagnosis) bool { return !f.Warning }) {
		return c.findings
	}
	return append([]Diagnosis{{OK: true, Text: "the gate's hooks are in " + c.places()[0]}}, c.findings...)
}

func (l Layout) checker(projectDir string) *Checker {
	c, paths := &Checker{Layout: l, ProjectDir: projectDir}, []string{l.HooksFile}
	for _, pattern := range l.ProjectFiles {
		names, _ := fs.Glob(os.DirFS(projectDir), pattern) // finds nothing if there is no project
		for _, name := range names {
			if path := filepath.Join(projectDir, name); path != l.HooksFile {
				paths = append(paths, path)
			}
		}
	}
	for i, path := range append(paths, l.SystemFiles...) {
		file := SettingsFile{settings.Load(path), i >= len(paths)}
		if c.Files = append(c.Files, file); len(OurHandlers(file.Document, l.Events[0])) > 0 {
			c.Gated = append(c.Gated, file)
		}
	}
	c.Plugin = l.HasPlugin != nil && l.HasPlugin(c)
	return c
}

// Fail records a fault, with its fix.
func (c *Checker) Fail(fix, format string, args ...any) {
	c.Note(Diagnosis{Text: fmt.Sprintf(format, args...), Fix: fix})
}

// Warn records a warning, with its fix.
func (c *Checker) Warn(fix, format string, args ...any) {
	c.Note(Diagnosis{Warning: true, Text: fmt.Sprintf(format, args...), Fix: fix})
}

// Note records a finding, unless it is a repeat.
func (c *Checker) Note(f Diagnosis) {
	if !slices.Contains(c.findings, f) {
		c.findings = append(c.findings, f)
	}
}

// Reinstall is the fix for most faults.
func (c *Checker) Reinstall() string { return "run `assent gate install " + c.Name + "`" }

// Rewrite is the fix for faulty hooks in a file.
func (c *Checker) Rewrite(file SettingsFile) string {
	if file.Managed {
		return "run `sudo assent gate install --managed " + c.Name + "`"
	}
	return c.Reinstall()
}

// HasManagedHooks reports whether the administrator has installed the gate.
func (c *Checker) HasManagedHooks() bool {
	return slices.ContainsFunc(c.Gated, func(file SettingsFile) bool { return file.Managed })
}

// Setting returns a value from the strongest file that has it, and that file.
func Setting[T any](c *Checker, pointer string) (value T, from SettingsFile) {
	for _, file := range c.Files {
		if file.Has(pointer) {
			value, from = settings.Get[T](file.Document, pointer), file
		}
	}
	return value, from
}

// places names where the gate's hooks are.
func (c *Checker) places() (places []string) {
	for _, file := range c.Gated {
		places = append(places, file.Path)
	}
	if c.Plugin {
		places = append(places, "the plugin")
	}
	return places
}

// checkFile looks for what makes an agent ignore a whole file. A mistyped hook does, whoever added it.
func (c *Checker) checkFile(file SettingsFile) {
	switch {
	case file.Err != nil:
		c.Fail("correct the file", "%s cannot be read: %v", file.Path, file.Err)
	case !slices.Contains(c.Gated, file):
	case c.AllowsComments && file.HasTrailingComma():
		c.Fail("remove it", "%s has a trailing comma, which %s cannot read", file.Path, c.Title)
	case !c.AllowsComments && !file.IsStandard():
		c.Fail("remove them", "%s has comments or trailing commas, which %s cannot read", file.Path, c.Title)
	case !c.AllowsMark && file.HasMark():
		c.Fail("save it as UTF-8 without one", "%s starts with a byte order mark, which %s cannot read", file.Path, c.Title)
	default:
		hooks := settings.ExpectedKinds{
			settings.Object: {"/hooks/*/*/hooks/*"},
			settings.List:   {"/hooks/*/*/hooks"},
			settings.String: {"/hooks/*/*/matcher", "/hooks/*/*/hooks/*/type", "/hooks/*/*/hooks/*/command"},
			settings.Number: {"/hooks/*/*/hooks/*/timeout"},
		}
		if c.Flat {
			hooks = settings.ExpectedKinds{
				settings.Object: {"/hooks/*/*"},
				settings.List:   {"/hooks/*"},
				settings.String: {"/hooks/*/*/matcher", "/hooks/*/*/type", "/hooks/*/*/command"},
				settings.Number: {"/hooks/*/*/timeout"},
			}
			if settings.Get[float64](file.Document, "/version") != 1 {
				c.Fail(`set "version" to 1`, "%s does not state version 1, so %s may drop its hooks", file.Path, c.Title)
			}
		}
		for _, fault := range append(file.Mistyped(hooks), file.Mistyped(c.Schema)...) {
			c.Fail("correct it", "in %s, %s; one such field can make %s drop the file's hooks", file.Path, fault, c.Title)
		}
	}
}

func (c *Checker) checkPlaces() {
	switch places := c.places(); {
	case len(places) == 0:
		c.Fail(c.Reinstall(), "the gate is not installed")
	case len(places) > 1:
		fix := "keep one; `assent gate uninstall " + c.Name + "` removes your own"
		if c.HasManagedHooks() && c.Gated[0].Path == c.HooksFile {
			fix = c.Reinstall() + ", which keeps only the administrator's"
		}
		c.Fail(fix, "the gate's hooks are in both %s, so people may be asked twice", strings.Join(places, " and "))
	}
}

// CheckEvent checks that a file has exactly one of the gate's hooks for an event, and that it works.
func (c *Checker) CheckEvent(file SettingsFile, event string) {
	fix, found := c.Rewrite(file), OurHandlers(file.Document, event)
	if len(found) != 1 {
		c.Fail(fix, "%s has %d of the gate's hooks for %s, and needs one", file.Path, len(found), event)
		return
	}
	if !c.wellPlaced(found[0]) {
		c.Fail(fix, "in %s, the hook for %s is not laid out as %s reads it", file.Path, event, c.Title)
	}
	if !matchesAll(file.Document, found[0]) || file.Has(found[0]+"/if") {
		c.Fail(fix, "in %s, a matcher or condition keeps some calls from the gate", file.Path)
	}
	for _, fault := range c.faults(settings.Get[Handler](file.Document, found[0])) {
		c.Fail(fix, "in %s, the hook %s", file.Path, fault)
	}
}

func (c *Checker) faults(h Handler) (faults []string) {
	if program := h.Program(); !c.CanRun(program) {
		faults = append(faults, "names "+program+", which cannot be run")
	}
	if !strings.Contains(h.Command+" "+strings.Join(h.Args, " "), "--harness "+c.Name) {
		faults = append(faults, "answers in another harness's form")
	}
	if h.Type != "command" || h.Async {
		faults = append(faults, "is not a command that the harness waits for")
	}
	if want := c.timeout(cmp.Or(h.ExpectedTimeout(), gate.HookTimeout)); h.Timeout < want || h.Timeout >= 1<<31 {
		faults = append(faults, fmt.Sprintf("has timeout %.0f, not %.0f, so it can be dropped or cut off while people decide", h.Timeout, want))
	}
	if c.IgnoresOnFailure && !h.ShellBlocks() || !c.IgnoresOnFailure && !c.blocksLikeOurs(h) {
		faults = append(faults, "lets the call run if it crashes")
	}
	return faults
}

// blocksLikeOurs reports whether a hook has the key with which the agent is told to block a call if the gate fails.
func (c *Checker) blocksLikeOurs(h Handler) bool {
	ours := c.Handler(h.Program(), c.Events[0])
	return h.OnFailure == ours.OnFailure && h.FailClosed == ours.FailClosed
}

// versionTimeout leaves time for an agent that takes seconds to start.
const versionTimeout = 30 * time.Second

// A Version is an agent's first release that is known to understand all that Install writes.
type Version struct {
	Number string
	// Fault says what older releases do wrong, and Update is the command that gets a newer one.
	Fault, Update string
}

// checkVersion asks the agent's program on PATH. It cannot see a copy inside an editor.
func (c *Checker) checkVersion() {
	if c.Oldest == (Version{}) {
		return
	}
	switch need, version := c.Oldest, programVersion(c.lookPath(c.Name)); {
	case version == "":
		c.Warn("check that it is "+need.Number+" or later", "`%s --version` gave no version, and %s before %s %s", c.Name, c.Title, need.Number, need.Fault)
	case slices.Compare(numbers(version), numbers(need.Number)) < 0:
		c.Fail("update it to "+need.Number+" or later, as with `"+need.Update+"`", "%s %s %s", c.Title, version, need.Fault)
	}
}

// programVersion returns "" if the program is missing, fails or prints no version.
func programVersion(program string) string {
	ctx, cancel := context.WithTimeout(context.Background(), versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		return ""
	}
	return regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(output))
}

func numbers(version string) (list []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // only digits
		list = append(list, n)
	}
	return list
}
