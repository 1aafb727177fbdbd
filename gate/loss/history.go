package loss

import (
	"cmp"
	"slices"
	"strings"

	"assent/gate/shell"
)

func (g *gitRun) stash() {
	verb := g.operand(0)
	if verb == "" || matchesAny(verb, "push save") {
		g.loseUnstashed()
	}
	if !matchesAny(verb, "drop clear") || !g.open() {
		return
	}
	if g.stashed {
		g.mayLose(changedEarlier, "git stash")
	}
	name := g.operand(1)
	if name != "" && strings.Trim(name, "0123456789") == "" {
		name = "stash@{" + name + "}"
	}
	if found := g.loseStashes(func(stash string) bool { return verb == "clear" || stash == cmp.Or(name, "stash@{0}") }); !found && name != "" {
		g.unknown(name)
	}
}

// loseUnstashed reports changes to files that are assumed unchanged. Git resets them without stashing them.
func (g *gitRun) loseUnstashed() {
	r := g.repositoryAt(g.locate("."))
	if r == nil || g.Dir.Host != "" || g.Dir.Pattern || len(g.paths) > 0 {
		return
	}
	index, _ := r.fields(r.root, "ls-files", "-z", "-v") // if git cannot read the index, it cannot stash either
	s := &status{codes: map[string]string{}, index: slices.DeleteFunc(index, func(entry string) bool { return entry[0] != 'h' })}
	s.err = r.addHiddenChanges(s)
	g.loseListed(r, s, true)
}

func (g *gitRun) loseStashes(drops func(name string) bool) (found bool) {
	stashes, err := g.repo.fields(g.repo.root, "log", "-z", "--walk-reflogs", "--no-show-signature", "--ignore-missing", "--format=%H %gd: %gs", "refs/stash", "--")
	if err != nil {
		g.unknown("")
	}
	for _, stash := range stashes {
		id, item, _ := strings.Cut(stash, " ")
		if name, _, _ := strings.Cut(item, ":"); drops(name) {
			g.lose(droppedStashes, item, id)
			found = true
		}
	}
	return found
}

func (g *gitRun) branch() {
	forced := g.Has("f") || g.hasExactly("--force")
	g.operands = append(g.operands, g.paths...)
	switch n := len(g.operands); {
	case n == 0 || g.Has("r remotes"):
	case g.Has("D") || g.Has("d delete") && forced:
		g.deleteRefs("refs/heads/", g.operands)
	case g.Has("M C") || g.Has("m c move copy") && forced:
		source := "HEAD"
		if n > 1 {
			source = g.operand(0)
		}
		if g.open() {
			g.moveRef("refs/heads/"+g.operand(n-1), source)
		}
	case forced && g.open():
		g.moveRef("refs/heads/"+g.operand(0), cmp.Or(g.operand(1), "HEAD"))
	}
}

func (g *gitRun) tag() {
	switch {
	case len(g.operands) == 0:
	case g.Has("d delete"):
		g.deleteRefs("refs/tags/", g.operands)
	case (g.Has("f") || g.hasExactly("--force")) && g.open():
		g.moveRef("refs/tags/"+g.operand(0), cmp.Or(g.operand(1), "HEAD"))
	}
}

func (g *gitRun) updateRef() {
	switch ref := g.operand(0); {
	case !g.open():
	case ref == "refs/stash":
		g.loseStashes(func(string) bool { return true })
	case ref == "HEAD" && g.Has("d"):
		g.moveHead("")
	case ref == "HEAD":
		g.moveHead(g.operand(1))
	case g.Has("d") && ref != "":
		g.deleteRefs("", g.operands[:1])
	default:
		g.moveRef(ref, g.operand(1))
	}
}

func (g *gitRun) deleteRefs(prefix string, names []shell.Word) {
	if !g.open() {
		return
	}
	for _, name := range names {
		if ref := prefix + name.Text; g.repo.commit(ref) == "" {
			g.unknown(name.Text)
		} else {
			g.loseCommits(ref, "")
		}
	}
}

// moveRef judges pointing a ref at a revision. A ref that does not exist yet is only created.
func (g *gitRun) moveRef(ref, to string) {
	if g.repo.commit(ref) != "" {
		g.loseCommits(ref, to)
	} else if g.ctx.Err() != nil {
		g.unknown("")
	}
}

// moveHead is moveRef for the branch that is checked out by then.
func (g *gitRun) moveHead(to string) {
	if g.head == "" {
		g.loseCommits(g.currentRef(), to)
		return
	}
	ref := "refs/heads/" + g.head
	if rest, ok := strings.CutPrefix(to, "HEAD"); ok {
		to = ref + rest
	}
	if g.repo.commit(ref) == "" {
		g.mayLose(changedEarlier, g.head)
	} else {
		g.loseCommits(ref, to)
	}
}

func (g *gitRun) currentRef() string {
	ref, _ := g.repo.git(g.repo.root, "symbolic-ref", "--quiet", "HEAD")
	return cmp.Or(strings.TrimSpace(ref), "HEAD")
}

// loseCommits reports the commits that no ref would lead to once a ref is moved to a revision, or with "", deleted.
func (g *gitRun) loseCommits(ref, to string) {
	name := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/tags/")
	if g.advanced[name] || g.advanced[""] && ref == g.currentRef() {
		g.mayLose(changedEarlier, name)
	}
	g.changedRefs = append(g.changedRefs, ref)
	args := []string{"rev-list", "--pretty=oneline", "--max-count=10000", ref, "--not", "--exclude=refs/stash"}
	for _, doomed := range g.changedRefs {
		args = append(args, "--exclude="+doomed)
	}
	args = append(args, "--glob=refs/*")
	if to != "" {
		id := g.repo.commit(to)
		if id == "" {
			g.unknown(to)
			return
		}
		args = append(args, id)
	}
	commits, err := g.repo.git(g.repo.root, append(args, "--")...)
	if err != nil {
		g.unknown(name)
	}
	for line := range strings.Lines(commits) {
		id, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
		g.lose(unmergedCommits, name+": "+id[:7]+" "+subject, id)
	}
}

// history judges the commands that rewrite every commit, or remove those that only the reflog still has.
func (g *gitRun) history() {
	rule := prunedHistory
	switch verb := g.operand(0); {
	case g.Has("dry-run analyze version") || g.Has("n") && matchesAny(g.Sub, "reflog prune"):
		return
	case g.Sub == "reflog" && matchesAny(verb, "expire delete drop"), g.Sub == "prune":
	case g.Sub == "gc" && (slices.ContainsFunc(g.Values("prune"), isEarlyPrune) || slices.ContainsFunc(g.Settings, setsExpiry)):
	case g.Sub == "repack" && g.Has("a") && g.Has("d") && !g.Has("k keep-unreachable cruft"):
	case strings.HasPrefix(g.Sub, "filter-"), g.Sub == "lfs" && verb == "migrate" && matchesAny(g.operand(1), "import export") && !g.Has("no-rewrite"):
		rule = rewrittenHistory
	default:
		return
	}
	dir, _ := g.resolve(g.Dir.Path, true)
	if z, _ := g.zoneOf(dir); z != inTemp || g.Dir.Host != "" || len(g.Relocated) > 0 || !g.isCreated(dir) && !within(shell.OwnTemp, dir) {
		g.lose(rule, cmp.Or(g.Dir.Host, g.show(dir)))
	}
}

// isEarlyPrune reports whether a date for gc --prune differs from both the default of two weeks ago and "never".
func isEarlyPrune(date shell.Word) bool {
	return date.Text != "" && !matchesAny(date.Text, "never 2.weeks.ago")
}

func setsExpiry(setting shell.Word) bool {
	return strings.Contains(strings.ToLower(setting.Text), "expire")
}
