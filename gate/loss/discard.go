package loss

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"assent/gate/shell"
)

func (g *gitRun) reset() {
	if !g.Has("hard merge keep") || !g.open() {
		return
	}
	target := g.operand(0)
	if abortsMerge := g.Has("merge") && g.repo.commit("MERGE_HEAD") != ""; !abortsMerge && !g.Has("keep") {
		g.discardAll(target)
	}
	if target != "" && target != "HEAD" {
		g.moveHead(target)
	}
}

func (g *gitRun) checkout() {
	first, branches := g.operand(0), g.Values("B C force-create")
	if len(branches) > 0 && g.open() {
		g.moveRef("refs/heads/"+branches[0].Text, cmp.Or(first, "HEAD"))
	}
	forced, creates := g.Has("f discard-changes") || g.hasExactly("--force"), len(g.Values("b B c C create force-create orphan")) > 0
	switch all := slices.Concat(g.operands, g.paths); {
	case g.Sub == "switch" || creates || len(all) == 0 && !g.Has("p patch pathspec-from-file"):
	case g.dashes && len(g.paths) > 0:
		g.discardPaths(first, g.paths)
		return
	case len(all) == 1 && !g.mayBePath(all[0]) && !g.Has("p patch ours theirs"):
	case !g.open():
		return
	case first == "" || g.repo.commit(first) == "":
		g.discardPaths("", all)
		return
	case len(all) > 1 || g.Has("p patch"):
		g.discardPaths(first, all[1:])
		return
	}
	if forced && g.open() {
		g.discardAll(first)
	}
}

func (g *gitRun) hasExactly(option string) bool {
	return slices.Contains(g.Args, shell.Word{Text: option, Literal: true})
}

// mayBePath reports whether the only operand of git checkout may be a path and not a branch. It does not run git.
func (g *gitRun) mayBePath(w shell.Word) bool {
	if !w.Literal {
		return strings.ContainsAny(w.Text, wildcards) || matchesAny(strings.ToLower(w.Text), "*file* *path* $f {} …")
	}
	return !g.dashes && (strings.ContainsAny(w.Text, wildcards+":") || matchesAny(w.Text, ". ./* ../* /*") || exists(g.Dir.Path+"/"+w.Text))
}

func (g *gitRun) restore() {
	if g.Has("S staged") && !g.Has("W worktree") {
		return
	}
	source := ""
	if sources := g.Values("s source"); len(sources) > 0 {
		source = sources[0].Text
	} else if g.Has("S staged") {
		source = "HEAD"
	}
	if paths := slices.Concat(g.operands, g.paths); len(paths) > 0 || g.Has("p patch pathspec-from-file") {
		g.discardPaths(source, paths)
	}
}

func (g *gitRun) rm() {
	if g.Has("f force") && !g.Has("n dry-run cached") {
		g.discardPaths("HEAD", slices.Concat(g.operands, g.paths))
	}
}

func (g *gitRun) plumbing() {
	switch {
	case g.Sub == "read-tree" && g.Has("u") && g.Has("reset") && !g.Has("n dry-run") && g.open():
		g.discardAll(g.operand(0))
	case g.Sub == "checkout-index" && g.Has("f force") && !g.Has("prefix temp"):
		g.discardPaths("", slices.Concat(g.operands, g.paths))
	}
}

// discardAll judges making the whole work tree match a revision, which is "" for the current one.
func (g *gitRun) discardAll(revision string) {
	g.loseChanges(g.repo, g.repo.status(g.repo.root, g.added), true)
	g.loseOverwritten(revision, g.repo.root, nil)
	if g.repo.recurses || g.Has("recurse-submodules") {
		g.discardInSubmodules(nil, false)
	}
}

// discardPaths judges restoring files from a revision, or with "", from the index.
func (g *gitRun) discardPaths(revision string, words []shell.Word) {
	if !g.open() {
		return
	}
	pathspecs, _ := texts(words)
	s := g.repo.status(g.dir, g.added, pathspecs...)
	g.loseChanges(g.repo, s, revision != "" || g.unstaged)
	g.loseOverwritten(revision, g.dir, pathspecs)
	if len(s.index) == 0 && len(s.codes) == 0 && (revision == "" || !g.hasPaths(revision, pathspecs)) {
		g.unknown(strings.Join(pathspecs, " "))
	}
	if g.repo.recurses || g.Has("recurse-submodules") || g.Sub == "rm" {
		g.discardInSubmodules(pathspecs, g.Sub == "rm")
	}
}

func (g *gitRun) hasPaths(revision string, pathspecs []string) bool {
	listed, _ := g.repo.git(g.dir, slices.Concat([]string{"ls-tree", "--end-of-options", revision}, pathspecs)...)
	return listed != ""
}

// loseChanges reports the changes in the work tree, and if staged is set, those in the index too.
func (g *gitRun) loseChanges(r *repository, s *status, staged bool) {
	g.loseListed(r, s, staged)
	touched := g.dirty || g.movedInto(r.root) && len(s.index) > 0
	for p := range g.written {
		touched = touched || within(r.root, p) && s.tracks(relative(r.root, p))
	}
	if touched {
		g.mayLose(changedEarlier, g.show(r.root))
	}
}

// loseListed is loseChanges without those that earlier commands may make.
func (g *gitRun) loseListed(r *repository, s *status, staged bool) {
	if s.err != nil {
		g.unknown("")
	}
	for _, file := range slices.Sorted(maps.Keys(s.codes)) {
		code, p := s.codes[file], r.root+"/"+file
		switch conflict := strings.Contains(code, "U") || code == "AA"; {
		case code == "!!", code == "??" && !g.added, code == " D", code == "D ", code == "DD":
		case conflict && g.Has("ours theirs m merge conflict"): // that is how a conflict is resolved
		case staged || code[1] != ' ' && code[1] != 'D':
			g.lose(uncommittedChanges, g.show(p), version(p))
		}
	}
}

// loseOverwritten reports the untracked files that checking out a revision would overwrite.
func (g *gitRun) loseOverwritten(revision, dir string, pathspecs []string) {
	if revision == "" || revision == "HEAD" {
		return
	}
	if revision == "-" {
		revision = "@{-1}"
	}
	id := g.repo.commit(revision)
	if id == "" && g.Sub != "reset" {
		id = g.repo.commit("origin/" + revision)
	}
	added, err := g.repo.fields(dir, slices.Concat([]string{"diff-index", "-z", "--cached", "--name-only", "--diff-filter=D", id, "--"}, pathspecs)...)
	if id == "" || err != nil {
		g.unknown(revision)
		return
	}
	for _, file := range added {
		p := g.repo.root + "/" + file
		for !exists(p) {
			p = path.Dir(p)
		}
		if p == g.repo.root+"/"+file || !isFolder(p) {
			g.loseUntracked(p)
		}
	}
}

func (g *gitRun) clean() {
	if g.Has("n dry-run") && !g.Has("no-dry-run") || !g.open() {
		return
	}
	args := []string{"-c", "core.quotePath=true", "clean", "-n"}
	for _, flag := range []string{"d", "x", "X"} {
		if g.Has(flag) {
			args = append(args, "-"+flag)
		}
	}
	if len(g.Values("f force")) > 1 {
		args = append(args, "-ff")
	}
	for _, pattern := range g.Values("e exclude") {
		args = append(args, "--exclude="+pattern.Text)
	}
	pathspecs, _ := texts(slices.Concat(g.operands, g.paths))
	out, err := g.repo.git(g.dir, slices.Concat(args, []string{"--"}, pathspecs)...)
	if err != nil {
		g.unknown("")
	}
	for line := range strings.Lines(out) {
		if name, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove "); ok {
			if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
				name = unquoted
			}
			g.loseUntracked(path.Join(g.dir, name))
		}
	}
	if g.unstaged {
		g.loseChanges(g.repo, g.repo.status(g.dir, false, pathspecs...).only("A"), true)
	}
	if g.dirty || g.movedInto(g.repo.root) || g.ignoresChanged() {
		g.mayLose(changedEarlier, g.show(g.dir))
	}
}

// loseUntracked reports a file, or all in a folder, that git does not track.
func (g *gitRun) loseUntracked(top string) {
	root := g.repositoryAt(path.Dir(top)).root
	judge := func(p string, entry fs.DirEntry) bool {
		switch r := g.repositoryAt(path.Dir(top)); {
		case entry.Name() == ".git":
			g.lose(wholeRepository, g.show(p))
		case entry.IsDir():
			return !g.isIgnoredOutput(root, p)
		case !entry.Type().IsRegular() || isScratch(relative(root, p)) || isEmpty(p):
		case r.stateOf(p) == ignored:
			g.loseIgnored(root, p)
		case r.stateOf(p) != clean:
			g.lose(untrackedFiles, g.show(p), version(p))
		}
		return false
	}
	info, err := os.Lstat(top)
	if err != nil || judge(top, fs.FileInfoToDirEntry(info)) && !g.walk(top, judge) {
		g.unknown(g.show(top))
	}
}

// discardWorkTree judges deleting a whole work tree. Git refuses if that has changes, unless it is
// forced, but deletes ignored files either way.
func (g *gitRun) discardWorkTree(r *repository, forced bool) {
	s := r.everything()
	if forced {
		g.loseChanges(r, s, true)
	}
	for _, file := range slices.Sorted(maps.Keys(s.codes)) {
		if code := s.codes[file]; code == "!!" || code == "??" && forced {
			g.loseUntracked(r.root + "/" + file)
		}
	}
}

func (g *gitRun) worktree() {
	if g.operand(0) == "add" && len(g.operands) > 1 && !g.Dir.Pattern {
		g.make(g.locate(g.operand(1)))
	}
	if g.operand(0) != "remove" || !g.Has("f force") && !g.isWorkTree(g.operand(1)) || !g.open() {
		return
	}
	switch dir := g.locate(g.operand(1)); {
	case g.isWorkTree(g.operand(1)):
		g.discardWorkTree(g.repositoryAt(dir), g.Has("f force"))
	case !g.isCreated(dir) || g.movedInto(dir):
		g.unknown(g.operand(1))
	}
}

func (g *gitRun) isWorkTree(name string) bool { return name != "" && exists(g.locate(name)+"/.git") }

// locate finds a path that is given to git.
func (g *gitRun) locate(name string) string {
	if !isAbsolute(name) {
		name = g.Dir.Path + "/" + name
	}
	p, _ := g.resolve(name, true)
	return p
}

func (g *gitRun) submodule() {
	if verb := g.operand(0); matchesAny(verb, "deinit update") && g.Has("f force") && g.open() {
		names, _ := texts(slices.Concat(g.operands[1:], g.paths))
		if !g.discardInSubmodules(names, verb == "deinit") && (len(names) > 0 || verb == "deinit") {
			g.unknown("")
		}
	}
}

// discardInSubmodules judges the submodules at or below some paths, or with none, all. It reports whether there are any.
func (g *gitRun) discardInSubmodules(names []string, removed bool) (found bool) {
	submodules, err := g.submodules(g.repo)
	if err != nil {
		g.unknown("")
	}
	for _, sub := range submodules {
		switch named := func(name string) bool {
			return strings.ContainsAny(name, wildcards+":") || within(g.locate(name), sub.root)
		}; {
		case len(names) > 0 && !slices.ContainsFunc(names, named):
			continue
		case removed:
			g.discardWorkTree(sub, true)
		default:
			g.loseChanges(sub, sub.status(sub.root, false), true)
		}
		found = true
	}
	return found
}
