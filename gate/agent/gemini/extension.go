package gemini

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"assent/gate/install"
	"assent/gate/settings"
)

// In a folder that it does not trust, Gemini CLI runs no hook from any settings file, not even the
// administrator's. It does run those of the user's extensions, so the gate is also an extension.
// The settings keep their copy, since `gemini --extensions` can leave any extension out. Where both
// load, Gemini CLI runs one, as long as their names and commands are equal.

// An extension is the folder of the gate's extension.
type extension string

func extensionOn(m install.Machine) extension {
	return extension(filepath.Join(userDir(m), "extensions", "assent"))
}

func (e extension) hooks() string    { return filepath.Join(string(e), "hooks", "hooks.json") }
func (e extension) manifest() string { return filepath.Join(string(e), "gemini-extension.json") }

// origin is the record of where an extension came from, which security.allowedExtensions is matched against.
func (e extension) origin() string { return filepath.Join(string(e), ".gemini-extension-install.json") }

// add takes the program that the hooks in the settings run.
func (e extension) add(l install.Layout, program string) []settings.Edit {
	return []settings.Edit{
		settings.EditJSON(e.hooks(), func(d *settings.Document) {
			for _, event := range l.AllEvents() {
				h := l.Handler(program, event)
				h.Env = nil // variables are expanded only in settings files
				d.Set("/hooks/"+event, []install.HookGroup{{Hooks: []install.Handler{h}}})
			}
		}),
		settings.EditJSON(e.origin(), func(d *settings.Document) {
			d.Set("/type", "local")
			d.Set("/source", e)
		}),
		settings.EditJSON(e.manifest(), func(d *settings.Document) {
			d.Set("/name", "assent")
			d.Set("/version", "1.0.0")
			d.Set("/description", "Runs the Assent gate in folders that are not trusted.")
		}),
	}
}

func (e extension) check(c *install.Checker) {
	const effect = "the gate is off in folders that Gemini CLI does not trust"
	hooks := install.SettingsFile{Document: settings.Load(e.hooks())}
	if hooks.Err != nil || !hooks.IsStandard() || hooks.HasMark() || settings.Get[string](settings.Load(e.manifest()), "/name") != "assent" {
		c.Fail("delete that folder if it exists, and "+c.Reinstall(), "%s: the extension in %s is missing or damaged", effect, e)
		return
	}
	for _, event := range c.Events {
		c.CheckEvent(hooks, event)
		own, other := install.FirstHandler(hooks.Document, event), install.FirstHandler(c.Gated[0].Document, event)
		if own.Name != other.Name || own.Command != other.Command {
			c.Fail(c.Reinstall(), "the hooks in %s and %s differ, so people may be asked twice", hooks.Path, c.Gated[0].Path)
		}
	}
	if rule := e.disabledBy(c); rule != "" {
		c.Fail("run `gemini extensions enable assent`, here also with --scope workspace", "%s: its extension is disabled for %s", effect, rule)
	}
	allowed, s := install.Setting[[]string](c, "/security/allowedExtensions")
	origin := realPath(settings.Get[string](settings.Load(e.origin()), "/source"))
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(pattern string) bool { return matches(pattern, origin) }) {
		c.Fail(`add "/extensions/assent$" to that list`, "%s: security.allowedExtensions in %s leaves out its extension", effect, s.Path)
	}
}

// disabledBy returns the folders named by the rule that disables the extension for the
// project, or with no project for the home folder. The last rule that matches decides.
func (e extension) disabledBy(c *install.Checker) (folders string) {
	dir := c.ProjectDir
	if dir == "" {
		dir = filepath.Dir(c.Dir)
	}
	rules := settings.Load(filepath.Join(string(e), "..", "extension-enablement.json"))
	for _, rule := range settings.Get[[]string](rules, "/assent/overrides") {
		glob, disables := strings.CutPrefix(rule, "!")
		if !matches("^"+strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")+"$", realPath(dir)+"/") {
			continue
		}
		if folders = ""; disables {
			folders = glob
		}
	}
	return folders
}

func matches(pattern, text string) bool {
	matched, _ := regexp.MatchString(pattern, text) // as in Gemini CLI, a faulty pattern matches nothing
	return matched
}

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
