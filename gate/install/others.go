package install

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"assent/gate/settings"
)

// OtherHook returns a file that has the agent run a hook besides the gate's before the tool, or "".
// When two hooks rewrite one call, an agent keeps only one of the results.
func (l Layout) OtherHook(tool, projectDir string) string {
	c := l.checker(projectDir)
	for _, folder := range l.AddOns(c) {
		for _, name := range []string{"hooks/*.json", ".*-plugin/plugin.json"} {
			paths, _ := filepath.Glob(filepath.Join(l.Dir, folder, name))
			for _, path := range paths {
				c.Files = append(c.Files, SettingsFile{Document: settings.Load(path)})
			}
		}
	}
	for _, file := range c.Files {
		if hasOtherHook(file.Document, l.Events[0], tool) {
			return file.Path
		}
	}
	return ""
}

func hasOtherHook(d *settings.Document, event, tool string) bool {
	return slices.ContainsFunc(d.Items("/hooks/"+event), func(group string) bool {
		matcher := strings.ReplaceAll(settings.Get[string](d, group+"/matcher"), ",", "|")
		if matches, err := regexp.MatchString(matcher, tool); err == nil && !matches && !strings.Contains(matcher, tool) {
			return false
		}
		return slices.ContainsFunc(d.Items(group+"/hooks"), func(pointer string) bool {
			h := settings.Get[Handler](d, pointer)
			return !h.ours() && !h.Async // the agent does not wait for the answer of an async hook
		})
	})
}
