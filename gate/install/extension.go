package install

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// In a folder that it does not trust, Gemini CLI runs no hook from any settings file, not even the
// administrator's. It does run those of the user's extensions, so the gate is also an extension.
// The settings keep their copy, since `gemini --extensions` can leave any extension out. Where both
// load, Gemini CLI runs one, as long as their names and commands are equal.

func (l layout) extensionHooks() string { return filepath.Join(l.extension, "hooks", "hooks.json") }

func (l layout) extensionManifest() string {
	return filepath.Join(l.extension, "gemini-extension.json")
}

// extensionOrigin is the record of where an extension came from, which security.allowedExtensions is matched against.
func (l layout) extensionOrigin() string {
	return filepath.Join(l.extension, ".gemini-extension-install.json")
}

// addExtension takes the program that the hooks in the settings run.
func (l layout) addExtension(program string) []edit {
	if l.extension == "" {
		return nil
	}
	return []edit{
		{l.extensionHooks(), editJSON(func(d *document) {
			for _, event := range append(l.events, "SessionStart") {
				h := l.handler(program, event)
				h.Env = nil // variables are expanded only in settings files
				d.set("/hooks/"+event, []group{{[]handler{h}}})
			}
		})},
		{l.extensionOrigin(), editJSON(func(d *document) {
			d.set("/type", "local")
			d.set("/source", l.extension)
		})},
		{l.extensionManifest(), editJSON(func(d *document) {
			d.set("/name", "assent")
			d.set("/version", "1.0.0")
			d.set("/description", "Runs the Assent gate in folders that are not trusted.")
		})},
	}
}

func (l layout) removeExtension() []edit {
	if l.extension == "" {
		return nil
	}
	remove := func([]byte) ([]byte, error) { return nil, errEmptied }
	return []edit{{l.extensionHooks(), remove}, {l.extensionOrigin(), remove}, {l.extensionManifest(), remove}}
}

func (c *checker) checkExtension() {
	const effect = "the gate is off in folders that Gemini CLI does not trust"
	hooks := source{document: load(c.extensionHooks()), path: c.extensionHooks()}
	manifest := load(c.extensionManifest())
	if hooks.err != nil || !hooks.root.IsStandard() || hooks.mark != "" || get[string](manifest, "/name") != "assent" {
		c.fail("delete that folder if it exists, and "+c.reinstall, "%s: the extension in %s is missing or damaged", effect, c.extension)
		return
	}
	for _, event := range c.events {
		c.checkEvent(hooks, event)
		own, other := firstHandler(hooks.document, event), firstHandler(c.gated[0].document, event)
		if own.Name != other.Name || own.Command != other.Command {
			c.fail(c.reinstall, "the hooks in %s and %s differ, so people may be asked twice", hooks.path, c.gated[0].path)
		}
	}
	if rule := c.extensionDisabledBy(); rule != "" {
		c.fail("run `gemini extensions enable assent`, here also with --scope workspace", "%s: its extension is disabled for %s", effect, rule)
	}
	allowed, s := setting[[]string](c, "/security/allowedExtensions")
	origin := realPath(get[string](load(c.extensionOrigin()), "/source"))
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(pattern string) bool { return matches(pattern, origin) }) {
		c.fail(`add "/extensions/assent$" to that list`, "%s: security.allowedExtensions in %s leaves out its extension", effect, s.path)
	}
}

// extensionDisabledBy returns the folders named by the rule that disables the extension for the
// project, or with no project for the home folder. The last rule that matches decides.
func (c *checker) extensionDisabledBy() (folders string) {
	dir := c.projectDir
	if dir == "" {
		dir = filepath.Dir(c.dir)
	}
	rules := load(filepath.Join(c.extension, "..", "extension-enablement.json"))
	for _, rule := range get[[]string](rules, "/assent/overrides") {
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
