package install

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// OtherHook returns a file that has the harness run a hook besides the gate's before the tool, or "".
// When two hooks rewrite one call, each harness keeps only one of the results.
func (m Machine) OtherHook(harness, tool, projectDir string) string {
	l, _ := m.layout(harness)
	c := &checker{Machine: m, layout: l, projectDir: projectDir}
	c.read()
	sources := c.sources
	for _, path := range c.addOnFiles() {
		sources = append(sources, source{document: load(path), path: path})
	}
	for _, s := range sources {
		if hasOtherHook(s.document, l.events[0], tool) {
			return s.path
		}
	}
	if harness == "codex" { // which also takes hooks in TOML
		for _, path := range []string{l.servers, filepath.Join(projectDir, ".codex", "config.toml")} {
			if text, _ := readFile(path); strings.Contains(string(text), l.events[0]) {
				return path
			}
		}
	}
	return ""
}

// addOnFiles lists the files in which installed plugins and extensions keep their hooks.
func (c *checker) addOnFiles() (files []string) {
	folders := []string{"plugins/cache/*/*/*"} // by marketplace, name and version
	switch c.name {
	case "gemini":
		folders = []string{"extensions/*"}
	case "claude":
		folders = nil
		for _, s := range c.sources {
			for plugin, on := range get[map[string]bool](s.document, "/enabledPlugins") {
				if name, marketplace, _ := strings.Cut(plugin, "@"); on {
					folders = append(folders, filepath.Join("plugins/cache", marketplace, name, "*"))
				}
			}
		}
	}
	for _, folder := range folders {
		for _, file := range []string{"hooks/*.json", ".*-plugin/plugin.json"} {
			found, _ := filepath.Glob(filepath.Join(c.dir, folder, file))
			files = append(files, found...)
		}
	}
	return files
}

func hasOtherHook(d *document, event, tool string) bool {
	return slices.ContainsFunc(d.items("/hooks/"+event), func(group string) bool {
		matcher := strings.ReplaceAll(get[string](d, group+"/matcher"), ",", "|")
		if matches, err := regexp.MatchString(matcher, tool); err == nil && !matches && !strings.Contains(matcher, tool) {
			return false
		}
		return slices.ContainsFunc(d.items(group+"/hooks"), func(pointer string) bool {
			h := get[handler](d, pointer)
			return !h.ours() && !h.Async // the harness does not wait for the answer of an async hook
		})
	})
}
