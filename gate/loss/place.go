package loss

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"assent/gate/shell"
)

// places are the folders that decide how a path is judged, with links followed.
type places struct {
	home, project string
	temps         []string
}

// A zone is the kind of place that a path is in.
type zone int

const (
	outside zone = iota
	inProject
	inTemp // below a temporary folder
	tempItself
)

func (l *inspector) findPlaces() places {
	actual := func(p string) string {
		resolved, _ := l.resolve(filepath.ToSlash(p), true)
		return resolved
	}
	p := places{home: actual(l.Home), project: actual(l.Project), temps: []string{shell.OwnTemp, shell.UnsetTemp}}
	if r := l.repositoryAt(p.project); r != nil && !within(r.root, p.home) {
		p.project = r.root
	}
	for _, temp := range []string{"/tmp", "/var/tmp", "/private/tmp", "/dev/shm", l.Getenv("TMPDIR"), l.Getenv("TEMP")} {
		if temp == "" {
			continue
		}
		if temp = actual(temp); path.Dir(temp) != temp {
			p.temps = append(p.temps, temp)
		}
	}
	return p
}

// zoneOf classifies a path by the innermost of the project, the home and the temporary folders that contains it. For a
// path in the project, root is the project's folder, or that of one of its other work trees.
func (l *inspector) zoneOf(p string) (z zone, root string) {
	if within(l.home, p) {
		root = l.home
	}
	// An agent that is started in the home or above it has no project but the repositories there.
	if within(l.project, p) && !within(l.project, l.home) && len(l.project) > len(root) {
		z, root = inProject, l.project
	}
	for _, temp := range l.temps {
		switch {
		case !within(temp, p) || len(temp) <= len(root):
		case p == temp:
			return tempItself, temp
		case within(p, l.project) || within(p, l.home):
			return outside, ""
		default:
			z, root = inTemp, temp
		}
	}
	if z == outside {
		if r := l.repositoryAt(path.Dir(p)); r != nil && l.owns(r) {
			return inProject, r.root
		}
	}
	return z, root
}

// owns reports whether a repository is part of the project.
func (l *inspector) owns(r *repository) bool {
	if within(l.project, r.root) {
		return r.root != l.home
	}
	main := l.repositoryAt(l.project)
	return main != nil && main.root != l.home && main.commonDir() == r.commonDir()
}

// isHomeCache is true of what lies below one of the home's cache folders, and of those that belong to one tool.
func (l *inspector) isHomeCache(p string) bool {
	for cache := range strings.FieldsSeq(homeCaches) {
		if dir := l.home + "/" + cache; within(dir, p) && (p != dir || strings.Contains(cache, "/")) {
			return true
		}
	}
	return false
}

func (l *inspector) isAgentNote(p string) bool {
	return within(l.home, p) && matchesAny(relative(l.home, p), l.AgentNotes) && !strings.HasSuffix(p, ".jsonl")
}

// show names a path for a person.
func (l *inspector) show(p string) string {
	switch {
	case p != l.project && within(l.project, p) && !within(l.project, l.home):
		return relative(l.project, p)
	case within(l.home, p) && l.home != "/":
		return "~" + p[len(l.home):]
	}
	return strings.Replace(p, shell.UnsetTemp, "$TMPDIR", 1)
}

// resolve follows the symbolic links in a path, including the last element if follow is set or a slash comes after it.
// sure is false if the path leads through a link that an earlier command creates, or through too many.
func (l *inspector) resolve(p string, follow bool) (resolved string, sure bool) {
	const maxLinks = 40
	if rest, ok := strings.CutPrefix(p, shell.UnsetTemp+"/"); ok {
		if first, _, _ := strings.Cut(rest, "/"); first != "" && exists("/"+first) {
			p = "/" + rest
		}
	}
	resolved, p = splitRoot(p)
	missing := ""
	for links := 0; p != ""; {
		name, rest, more := strings.Cut(p, "/")
		next := path.Join(resolved, name)
		if p = rest; name == "" || name == "." || name == ".." || !more && !follow {
			resolved = next
			continue
		}
		if l.mayBeNewLink(next) || links > maxLinks || l.ctx.Err() != nil {
			return path.Join(next, rest), false
		}
		if missing != "" && within(missing, next) {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			if resolved = next; os.IsNotExist(err) {
				missing = next
			}
			continue
		}
		if target = filepath.ToSlash(target); isAbsolute(target) {
			resolved, target = splitRoot(target)
		}
		p, links = target+"/"+rest, links+1
	}
	return resolved, true
}

func splitRoot(p string) (root, rest string) {
	volume := filepath.VolumeName(p)
	return volume + "/", p[len(volume):]
}

func isAbsolute(p string) bool { return path.IsAbs(p) || filepath.IsAbs(p) }

// within reports whether p is dir or lies below it.
func within(dir, p string) bool {
	return strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/' || strings.HasSuffix(dir, "/"))
}

func relative(dir, p string) string { return cmp.Or(strings.TrimPrefix(p[len(dir):], "/"), ".") }

func exists(p string) bool {
	_, err := os.Lstat(p)
	return err == nil
}

func isFolder(p string) bool {
	info, err := os.Stat(p)
	return err == nil && info.IsDir()
}
