package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// mistyped finds values of the wrong type among all hooks, the gate's or not, and among the
// settings of Claude Code that people edit most. It is no full schema.
func mistyped(d *document, harness string) (faults []string) {
	want := func(kind string, pointers ...string) {
		for _, pointer := range pointers {
			for _, place := range expand(d, pointer) {
				if got := kindOf(d.find(place)); got != kind {
					faults = append(faults, fmt.Sprintf("%s must be %s, not %s", place[1:], kind, got))
				}
			}
		}
	}
	want("an object", "/hooks/*/*/hooks/*")
	want("a list", "/hooks/*/*/hooks")
	want("a string", "/hooks/*/*/matcher", "/hooks/*/*/hooks/*/type", "/hooks/*/*/hooks/*/command")
	want("a number", "/hooks/*/*/hooks/*/timeout")
	if harness == "claude" {
		want("an object", "/env", "/permissions", "/statusLine", "/enabledPlugins", "/sandbox", "/attribution", "/hooks/*/*")
		want("a list", "/hooks/*", "/permissions/allow", "/permissions/ask", "/permissions/deny", "/permissions/additionalDirectories")
		want("a string", "/model", "/apiKeyHelper", "/outputStyle", "/language", "/permissions/defaultMode", "/statusLine/command")
		want("a number", "/cleanupPeriodDays")
		want("true or false", "/disableAllHooks", "/includeCoAuthoredBy", "/alwaysThinkingEnabled", "/enableAllProjectMcpServers", "/respectGitignore")
	}
	if d.err != nil {
		return []string{d.err.Error()}
	}
	return faults
}

// expand returns the places that exist for a pointer in which * stands for any entry.
func expand(d *document, pointer string) (places []string) {
	parent, rest, wild := strings.Cut(pointer, "/*")
	if !wild && d.find(pointer) != nil {
		return []string{pointer}
	}
	for _, e := range entries(d.find(parent)) {
		if !strings.ContainsAny(e.name, "/*") {
			places = append(places, expand(d, parent+"/"+e.name+rest)...)
		}
	}
	return places
}

func kindOf(v *hujson.Value) string {
	if v == nil {
		return "missing"
	}
	kinds := []string{"an object", "a list", "a string", "a number", "true or false", "true or false", "null"}
	return kinds[strings.IndexByte(`{["0tfn`, byte(v.Value.Kind()))]
}

func hasTrailingComma(d *document) bool {
	return slices.ContainsFunc(slices.Collect(d.root.All()), func(v *hujson.Value) bool {
		list := entries(v)
		return len(list) > 0 && list[len(list)-1].value.AfterExtra != nil
	})
}
