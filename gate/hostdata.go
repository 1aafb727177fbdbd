package gate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/gate/rule"
	"assent/gate/shell"
	"assent/internal/wordlist"
)

const (
	keyFile = "keys.json"
	// serviceSettings is the folder of the system service's secrets.
	serviceSettings = "/etc/assent/service"
)

// usualDataFolders returns where a host on this machine keeps its data, unless it was given --data.
func (g *Gate) usualDataFolders() []string {
	folders := []string{
		g.cfg.Getenv("ASSENT_DATA"), "/var/lib/assent", filepath.Join(g.cfg.Getenv("XDG_DATA_HOME"), "assent"),
		filepath.Join(g.cfg.Home, ".local", "share", "assent"),
		filepath.Join(g.cfg.Home, "Library", "Application Support", "assent"),
		filepath.Join(g.cfg.Home, "AppData", "Local", "assent"),
	}
	return slices.DeleteFunc(folders, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// readsHostData reports whether an operation would read the data of a host on this machine, with
// which an agent could approve its own requests.
func (g *Gate) readsHostData(call Call, op *operation) bool {
	read, dir := rule.CommandReads(op.command), cmp.Or(op.command.Dir, call.Dir)
	if op.index < 0 {
		read = rule.ToolReads(call.Tool, call.Input)
	}
	if len(read.Paths) == 0 && len(read.Code) == 0 {
		return false
	}
	// A service's folders are closed to this user, so no keys are found in them, but sudo would open them.
	folders := slices.DeleteFunc(append(g.usualDataFolders(), serviceSettings), func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, keyFile))
		return err != nil && (!os.IsPermission(err) || !afterSudo(op))
	})
	for _, folder := range folders {
		name := strings.TrimPrefix(folder, g.cfg.Home+string(filepath.Separator))
		if slices.ContainsFunc(read.Code, func(code string) bool { return strings.Contains(code, name) }) {
			return true
		}
	}
	for _, word := range read.Paths {
		for _, path := range g.named(dir, word) {
			if reachesHostData(read, resolve(path), folders) {
				return true
			}
		}
	}
	return false
}

// afterSudo reports whether a command may run as root: a sudo before it names its program, or runs a script.
func afterSudo(op *operation) bool {
	names := func(word shell.Word) bool {
		return len(op.command.Args) == 0 || strings.Contains(word.Text, op.command.Args[0].Text)
	}
	return slices.ContainsFunc(op.earlier[max(0, len(op.earlier)-maxWrappers):], func(c shell.Command) bool {
		return len(c.Args) > 0 && wordlist.Among(c.Args[0].Text, "sudo doas pkexec run0 su runuser") &&
			(slices.ContainsFunc(c.Args[1:], names) || c.Stdin != nil || len(op.command.Via) > len(c.Via))
	})
}

// maxWrappers is how many commands back a sudo is taken to apply, as in sudo sh -c 'cd DIR; cat FILE'.
const maxWrappers = 8

// named returns the files that a word may name.
func (g *Gate) named(dir string, word shell.Word) []string {
	text := word.Text
	if !word.Literal {
		text = os.Expand(strings.ReplaceAll(text, `"`, ""), func(name string) string {
			name, fallback, _ := strings.Cut(name, ":-")
			return cmp.Or(g.cfg.Getenv(name), strings.Replace(fallback, "$HOME", g.cfg.Home, 1), "$"+name)
		})
	}
	if text == "~" {
		text = g.cfg.Home
	}
	return expand(g.absolute(dir, text))
}

// reachesHostData judges a real path. All of a usual data folder counts. Any other is recognised by what is in it,
// and may be a project too, so only its keys and its database count.
func reachesHostData(read rule.Read, path string, usual []string) bool {
	for _, folder := range usual {
		folder = resolve(folder)
		if _, inside := below(strings.ToLower(folder), strings.ToLower(path)); inside || descends(read, path, folder) {
			return true
		}
	}
	if before, _, inDatabase := strings.Cut(filepath.ToSlash(path)+"/", "/postgres/"); inDatabase && isDataFolder(before) {
		return true
	}
	if strings.EqualFold(filepath.Base(path), keyFile) {
		return isDataFolder(filepath.Dir(path))
	}
	return read.Below != nil && descends(read, path, path) && isDataFolder(path)
}

// descends reports whether a read of the folder from gets to the keys or the database in a data folder.
func descends(read rule.Read, from, folder string) bool {
	return read.Below != nil && slices.ContainsFunc([]string{keyFile, "postgres/base/5/16384"}, func(file string) bool {
		rel, inside := below(from, filepath.Join(folder, file))
		return inside && read.Below(rel)
	})
}

// isDataFolder recognises a host's data folder by what is in it.
func isDataFolder(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return has(keyFile) && (has("policy.yaml") || has("postgres") || has("uses-database-url"))
}
