package gate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/gate/rule"

	"github.com/bmatcuk/doublestar/v4"

	"assent/gate/shell"
)

// settingNames are the files, wherever they lie, through which a hook can be switched off.
var settingNames = []string{
	"**/.assent.{yaml,yml}",
	"**/.{claude,claude.json,codex,gemini}",
	"**/.claude/{settings*.json,plugins/**}",
	"**/.codex/{hooks.json,config.toml}",
	"**/.cursor/hooks.json",
	"**/.gemini/{settings.json,trustedfolders.json,extensions,extensions/extension-enablement.json,extensions/assent/**}",
	"**/.git/hooks/pre-push",
	"**/{.config,.cache,.local/share}/assent/**",
}

// settingPlaces returns the files and folders of this machine that the gate or a local host relies on.
func (g *Gate) settingPlaces() []string {
	program, _ := os.Executable()
	places := []string{
		program, g.cfg.ConfigDir, g.cfg.CacheDir, g.cfg.Getenv("ASSENT_DATA"), g.cfg.Getenv("ASSENT_POLICY"), "/var/lib/assent",
		filepath.Join(cmp.Or(g.cfg.Getenv("XDG_DATA_HOME"), filepath.Join(g.cfg.Home, ".local", "share")), "assent"),
		"/etc/claude-code", "/etc/codex", "/etc/cursor", "/etc/gemini-cli", "/Library/Application Support/ClaudeCode", "/Library/Application Support/GeminiCli",
	}
	for variable, files := range map[string][]string{"CLAUDE_CONFIG_DIR": {"settings.json", "plugins"}, "CODEX_HOME": {"hooks.json", "config.toml"}} {
		for _, file := range files {
			places = append(places, filepath.Join(g.cfg.Getenv(variable), file))
		}
	}
	return slices.DeleteFunc(places, func(place string) bool { return !filepath.IsAbs(place) })
}

// isSetting ignores letter case, as the file systems of macOS and Windows do.
func (g *Gate) isSetting(d deed) bool {
	if rule.StartsWith(d.command.Args, []string{"mkdir"}) {
		return false
	}
	for _, path := range slices.Compact([]string{d.path, resolve(d.path)}) {
		lower := strings.ToLower(path)
		named := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, filepath.ToSlash(lower)) }
		placed := func(place string) bool {
			place = strings.ToLower(place)
			return within(place, lower) || d.takesAway() && within(lower, place)
		}
		if slices.ContainsFunc(settingNames, named) || slices.ContainsFunc(g.settingPlaces(), placed) || inDataFolder(path) {
			return true
		}
	}
	return false
}

// inDataFolder recognises a host's data folder by what is in it.
func inDataFolder(path string) bool {
	for dir := range upFrom(path) {
		has := func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}
		if has("keys.json") && (has("policy.yaml") || has("postgres")) {
			return true
		}
	}
	return false
}

// administration lists the commands that change who is asked, or whether anyone is.
var administration = [][]string{
	{"assent", "serve"}, {"assent", "enroll"}, {"assent", "unenroll"}, {"assent", "login"}, {"assent", "signin-link"},
	{"assent", "backup"}, {"assent", "restore"}, {"assent", "access", "confirm"}, {"assent", "keys", "rotate"},
	{"assent", "client", "add"}, {"assent", "client", "revoke"},
	{"assent", "gate", "install"}, {"assent", "gate", "uninstall"}, {"assent", "git", "install"}, {"assent", "git", "uninstall"},
	{"claude", "plugin", "disable"}, {"claude", "plugin", "uninstall"}, {"claude", "plugin", "remove"}, {"claude", "plugin", "marketplace", "remove"},
	{"claude", "plugins", "disable"}, {"claude", "plugins", "uninstall"}, {"claude", "config", "set"},
	{"claude", "--bare"}, {"claude", "--safe-mode"},
	{"gemini", "hooks", "disable"}, {"gemini", "extensions", "disable"}, {"gemini", "extensions", "uninstall"},
	{"gemini", "extension", "disable"}, {"gemini", "extension", "uninstall"},
}

func administers(args []shell.Word) bool {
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
	return slices.ContainsFunc(administration, func(words []string) bool { return rule.MayRun(args, words) })
}
