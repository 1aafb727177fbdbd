package shell

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"
)

// maxFolders bounds the search for a workspace's packages.
const maxFolders = 5000

// A jsPackage is a package.json. It is zero if there is none that can be read.
type jsPackage struct {
	dir        string
	Name       string
	Scripts    map[string]string
	Workspaces workspaceList
}

// A workspaceList is a list of patterns, which yarn also takes as {"packages": [...]}.
type workspaceList []string

func (l *workspaceList) UnmarshalJSON(data []byte) error {
	var nested struct{ Packages []string }
	if json.Unmarshal(data, &nested) != nil {
		_ = json.Unmarshal(data, &nested.Packages) // any other shape is no list
	}
	*l = nested.Packages
	return nil
}

func (r *reader) nearestPackage() jsPackage { return r.packageAt(r.nearest("package.json")) }

func (r *reader) packageAt(file string) jsPackage {
	p := jsPackage{dir: path.Dir(file)}
	if text, ok := r.load(file); ok {
		// A value of the wrong type, such as a list of comments among the scripts, leaves the others decoded.
		_ = json.Unmarshal([]byte(text), &p)
	}
	return p
}

func (p jsPackage) scriptsWhere(keep func(name string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Scripts)), func(name string) bool { return !keep(name) })
}

// scriptsLike matches as npm-run-all does, where ":" separates the parts of a name as "/" does in a path.
func (p jsPackage) scriptsLike(pattern string) []string {
	return p.scriptsWhere(func(name string) bool {
		return doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
	})
}

// scriptsWithWildcard matches as concurrently does, where "*" is any text and "(!text)" leaves names out.
func (p jsPackage) scriptsWithWildcard(pattern string) []string {
	pattern, omitted, omits := strings.Cut(strings.TrimSuffix(pattern, ")"), "(!")
	names := p.scriptsMatching("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	return slices.DeleteFunc(names, func(name string) bool { return omits && strings.Contains(name, omitted) })
}

func (p jsPackage) scriptsMatching(expression string) []string {
	re, err := regexp.Compile(expression)
	if err != nil {
		return nil
	}
	return p.scriptsWhere(re.MatchString)
}

// workspace finds the root of the workspace around the current directory, and the patterns of its packages.
func (r *reader) workspace() (root string, patterns []string) {
	dir := r.onDisk(literal("."))
	for above := ""; dir != "" && dir != "." && dir != above; dir, above = path.Dir(dir), dir {
		var pnpm struct{ Packages []string }
		if text, ok := r.load(path.Join(dir, "pnpm-workspace.yaml")); ok && len(text) < maxFile/16 && yaml.Unmarshal([]byte(text), &pnpm) == nil {
			return dir, pnpm.Packages
		}
		if list := r.packageAt(path.Join(dir, "package.json")).Workspaces; len(list) > 0 {
			return dir, list
		}
	}
	return "", nil
}

// workspacePackages lists the folders of the packages that the filters select, which without filters is all.
func (r *reader) workspacePackages(filters []word) (dirs []string) {
	root, patterns := r.workspace()
	for _, pattern := range patterns {
		if excluded, ok := strings.CutPrefix(pattern, "!"); ok {
			dirs = slices.DeleteFunc(dirs, func(dir string) bool { return doublestar.MatchUnvalidated(path.Clean(excluded), dir) })
		} else {
			dirs = append(dirs, r.foldersLike(root, ".", strings.Split(path.Clean(pattern), "/"))...)
		}
	}
	slices.Sort(dirs)
	var selected []string
	for _, dir := range slices.Compact(dirs) {
		file := path.Join(root, dir, "package.json")
		if _, ok := r.load(file); ok && r.selects(filters, r.packageAt(file)) {
			selected = append(selected, path.Dir(file))
		}
	}
	return selected
}

// foldersLike lists the folders below root/dir that match the parts of a pattern. It follows no link and skips node_modules.
func (r *reader) foldersLike(root, dir string, parts []string) (found []string) {
	switch {
	case len(parts) == 0:
		return []string{dir}
	case !strings.ContainsAny(parts[0], "*?[{"):
		return r.foldersLike(root, path.Join(dir, parts[0]), parts[1:])
	}
	rest := parts[1:]
	if parts[0] == "**" {
		found, rest = r.foldersLike(root, dir, rest), parts
	}
	if r.folders++; r.folders > maxFolders {
		return found
	}
	entries, _ := os.ReadDir(path.Join(root, dir)) // one that cannot be listed has no packages
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name != "node_modules" && name[0] != '.' && doublestar.MatchUnvalidated(parts[0], name) {
			found = append(found, r.foldersLike(root, path.Join(dir, name), rest)...)
		}
	}
	return found
}

// selects applies filters that name packages or their folders. Dependencies, as in "api...", are not followed.
func (r *reader) selects(filters []word, p jsPackage) bool {
	selected := !slices.ContainsFunc(filters, func(f word) bool { return !strings.HasPrefix(f.Text, "!") })
	for _, filter := range filters {
		pattern, excludes := strings.CutPrefix(filter.guess, "!")
		pattern = strings.Trim(strings.TrimSuffix(strings.TrimPrefix(pattern, "..."), "..."), "^{}")
		folder := r.locate(literal(pattern))
		if doublestar.MatchUnvalidated(pattern, p.Name) || doublestar.MatchUnvalidated(pattern, path.Base(p.Name)) ||
			doublestar.MatchUnvalidated(folder, p.dir) || folder == path.Dir(p.dir) {
			if excludes {
				return false
			}
			selected = true
		}
	}
	return selected
}
