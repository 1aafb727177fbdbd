package gate

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"assent/gate/rule"
	"assent/gate/shell"
	"assent/internal/smallfile"
)

// guardedSettings lists the ways to change who is asked. A gate builds it once, when it is first needed.
type guardedSettings struct {
	names, places []string
	commands      [][]string
}

// settingNames returns patterns for the files, wherever they are, through which a hook can be switched off.
func (g *Gate) settingNames() []string {
	names := []string{"**/.assent.{yaml,yml}", "**/.git/hooks/pre-push", "**/{.config,.cache,.local/share}/assent/**"}
	for _, p := range g.cfg.Agents {
		names = append(names, p.SettingsNames...)
	}
	return names
}

// settingPlaces returns the files and folders of this machine that the gate or a local host relies on.
func (g *Gate) settingPlaces() []string {
	program, _ := os.Executable()
	places := append(g.usualDataFolders(), program, g.cfg.ConfigDir, g.cfg.CacheDir, g.cfg.Getenv("ASSENT_POLICY"), serviceSettings)
	for _, p := range g.cfg.Agents {
		for _, path := range p.SettingsPaths { // an unset variable leaves a relative path, which is dropped
			places = append(places, filepath.Clean(os.Expand(path, func(name string) string { return cmp.Or(g.cfg.Getenv(name), ".") })))
		}
	}
	return slices.DeleteFunc(places, func(place string) bool { return !filepath.IsAbs(place) })
}

// isSetting ignores letter case, as the file systems of macOS and Windows do.
func (g *Gate) isSetting(d activity) bool {
	if rule.StartsWith(d.command.Args, []string{"mkdir"}) {
		return false
	}
	for _, path := range slices.Compact([]string{d.path, resolve(d.path)}) {
		lower := strings.ToLower(path)
		named := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, filepath.ToSlash(lower)) }
		placed := func(place string) bool {
			place = strings.ToLower(place)
			return within(place, lower) || d.removes() && within(lower, place)
		}
		if slices.ContainsFunc(g.guarded().names, named) || slices.ContainsFunc(g.guarded().places, placed) || inDataFolder(path) || startsProxy(path) {
			return true
		}
	}
	return false
}

// startsProxy recognises a client's list of MCP servers that has one behind the proxy. It goes by the
// file's name too, since a file such as an editor's settings.json is mostly changed for other reasons.
func startsProxy(path string) bool {
	const maxSize = 1 << 20
	if !doublestar.MatchUnvalidated("{*mcp*,*_desktop_config}.{json,jsonc}", strings.ToLower(filepath.Base(path))) {
		return false
	}
	text, _ := smallfile.ReadRegular(path, maxSize) // a new file has no servers yet
	return bytes.Contains(bytes.Join(bytes.Fields(text), nil), []byte(`"gate","proxy"`))
}

func inDataFolder(path string) bool {
	for dir := range upFrom(path) {
		if isDataFolder(dir) {
			return true
		}
	}
	return false
}

// administration lists the commands that change who is asked, or whether anyone is.
func (g *Gate) administration() (commands [][]string) {
	lines := []string{
		"assent serve", "assent enroll", "assent unenroll", "assent login", "assent signin-link", "assent backup", "assent restore",
		"assent access confirm", "assent keys rotate", "assent client add", "assent client revoke",
		"assent service", "assent audit redact", "assent audit compact", "assent doctor --acknowledge",
		"assent team add", "assent team remove", "assent team protect",
		"assent gate install", "assent gate uninstall", "assent gate wrap", "assent gate unwrap", "assent git install", "assent git uninstall",
	}
	for _, p := range g.cfg.Agents {
		lines = append(lines, p.SettingsCommands...)
	}
	for _, line := range lines {
		commands = append(commands, strings.Fields(line))
	}
	return commands
}

func (g *Gate) administers(args []shell.Word) bool {
	if rule.StartsWith(args, []string{"go", "run"}) {
		if i := slices.IndexFunc(args, func(arg shell.Word) bool { return filepath.Base(arg.Text) == "assent" }); i >= 0 {
			args = append([]shell.Word{{Text: "assent", Literal: true}}, args[i+1:]...)
		}
	}
	if !rule.StartsWith(args, []string{"assent"}) { // an agent's prompt is often in a variable, and is no subcommand
		args = slices.DeleteFunc(slices.Clone(args), func(arg shell.Word) bool { return !arg.Literal })
	} else if n := len(args); args[n-1].Text == "--help" && !slices.ContainsFunc(args[:n-1], func(arg shell.Word) bool { return strings.HasPrefix(arg.Text, "-") }) {
		return false
	}
	return slices.ContainsFunc(g.guarded().commands, func(words []string) bool { return rule.MayRun(args, words) })
}
