package loss

import (
	"slices"
	"strings"

	"assent/gate/shell"
)

// A gitRun is one git command that may discard something.
type gitRun struct {
	*inspector
	*shell.Git
	shell.Flags
	// operands come before any "--", and paths after it.
	operands, paths []shell.Word
	dashes          bool

	repo *repository // set by open
	dir  string
}

// discarder returns the judge of a subcommand, or nil for one that discards nothing.
func discarder(sub string) func(*gitRun) {
	switch sub {
	case "reset":
		return (*gitRun).reset
	case "checkout", "switch":
		return (*gitRun).checkout
	case "restore":
		return (*gitRun).restore
	case "rm":
		return (*gitRun).rm
	case "read-tree", "checkout-index":
		return (*gitRun).plumbing
	case "clean":
		return (*gitRun).clean
	case "worktree":
		return (*gitRun).worktree
	case "submodule":
		return (*gitRun).submodule
	case "stash":
		return (*gitRun).stash
	case "branch":
		return (*gitRun).branch
	case "tag":
		return (*gitRun).tag
	case "update-ref":
		return (*gitRun).updateRef
	case "reflog", "gc", "prune", "repack", "filter-branch", "filter-repo", "lfs":
		return (*gitRun).history
	}
	return nil
}

// valuedOptions lists a subcommand's options that take a value.
func valuedOptions(sub string) string {
	switch sub {
	case "checkout":
		return "b B orphan pathspec-from-file"
	case "switch":
		return "c C create force-create orphan"
	case "restore":
		return "s source pathspec-from-file"
	case "clean":
		return "e exclude"
	case "tag", "update-ref", "stash":
		return "m F u message file local-user"
	}
	return ""
}

func (l *inspector) git(command *shell.Git) {
	g := &gitRun{inspector: l, Git: command}
	args := command.Args
	if i := slices.IndexFunc(args, func(w shell.Word) bool { return w.Text == "--" }); i >= 0 {
		args, g.paths, g.dashes = args[:i], args[i+1:], true
	}
	g.Flags, g.operands = shell.ParseFlags(args, valuedOptions(g.Sub))
	if g.Has("h") || slices.Contains(args, shell.Word{Text: "--help", Literal: true}) {
		return
	}
	if judge := discarder(g.Sub); judge != nil {
		judge(g)
	}
	g.remember()
}

// remember notes what the command changes for those after it.
func (g *gitRun) remember() {
	switch sub, first := g.Sub, g.operand(0); {
	case sub == "add" || sub == "update-index":
		g.added = true
	case sub == "stash" && matchesAny(first, "pop apply branch"), sub == "apply", sub == "am",
		matchesAny(sub, "merge cherry-pick revert") && g.Has("n no-commit squash"),
		sub == "reset" && !g.Has("hard") && first != "HEAD" && (strings.ContainsAny(first, "~^") || first != "" && !exists(g.Dir.Path+"/"+first)):
		g.dirty = true
	case sub == "stash" && (first == "" || matchesAny(first, "push save store")):
		g.stashed = true
	case sub == "reset" && !g.Has("hard"), sub == "restore" && g.Has("S staged"):
		g.unstaged = true
	case sub == "rm" && g.Has("cached"):
		g.dirty = true
	case matchesAny(sub, "commit merge cherry-pick revert rebase pull"):
		g.advanced[g.head] = true
	case matchesAny(sub, "checkout switch") && len(g.paths) == 0:
		if names := g.Values("b B c C create force-create"); len(names) > 0 {
			g.head = names[0].Text
		} else if len(g.operands) == 1 && !exists(g.Dir.Path+"/"+first) {
			g.head = first
		}
	}
}

func (g *gitRun) operand(i int) string {
	if i < len(g.operands) {
		return g.operands[i].Text
	}
	return ""
}

// open finds the repository. It returns false if there is nothing more to inspect: either an earlier command creates
// the repository, or it cannot be inspected, which open reports.
func (g *gitRun) open() bool {
	t := g.Dir
	if t.Host != "" {
		g.mayLose(otherRepository, t.Host)
		return false
	}
	dir, sure := g.resolve(t.Path, true)
	z, _ := g.zoneOf(dir)
	g.repo, g.dir = g.repositoryAt(dir), dir
	_, known := texts(slices.Concat(g.operands, g.paths))
	switch {
	case t.Pattern || t.Listing != nil || !sure || slices.ContainsFunc(g.Settings, changesView):
		g.unknown("")
	case slices.ContainsFunc(g.Relocated, g.isElsewhere):
		g.mayLose(otherRepository, g.Relocated[0].Text)
	case z == inTemp && !exists(dir) && (g.isCreated(dir) || within(shell.OwnTemp, dir)) && !g.movedInto(dir):
	case g.repo == nil || !isFolder(dir):
		g.mayLose(otherRepository, g.show(dir))
	case !known || g.Has("pathspec-from-file stdin"):
		g.unknown("")
	default:
		if z != inTemp && !g.owns(g.repo) {
			g.mayLose(otherRepository, g.show(g.repo.root))
		}
		return true
	}
	return false
}

// changesView matches a setting with which git would see other files than the gate does.
func changesView(setting shell.Word) bool {
	return !setting.Literal || matchesAny(strings.ToLower(setting.Text), "core.worktree* core.excludesfile* submodule.recurse* include*")
}

func (g *gitRun) isElsewhere(t shell.Target) bool {
	p, _ := g.resolve(t.Path, true)
	return t.Pattern || g.repo == nil || g.dir != g.repo.root || p != g.repo.root && p != g.repo.root+"/.git"
}

// unknown reports that the gate cannot tell what the command would discard.
func (g *gitRun) unknown(what string) {
	if what == "" {
		all, _ := texts(g.Args)
		what = strings.Join(append([]string{"git", g.Sub}, all...), " ")
	}
	g.mayLose(unknownDiscard, what)
}

// texts returns the words' texts, and whether all are known. A glob counts as known, since as a pathspec it matches at
// least the same files.
func texts(words []shell.Word) (texts []string, known bool) {
	known = true
	for _, w := range words {
		texts = append(texts, w.Text)
		known = known && (w.Literal || strings.ContainsAny(w.Text, wildcards) && !strings.ContainsAny(w.Text, "$`…({"))
	}
	return texts, known
}
