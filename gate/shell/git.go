package shell

import (
	"path"
	"slices"
	"strings"
)

// A gitCall is git's arguments, split at the subcommand.
type gitCall struct {
	own  []word
	opts options
	sub  word
	args []word
}

func splitGit(args []word) gitCall {
	opts, rest := parseLeading(args, "C c git-dir work-tree namespace super-prefix config-env attr-source")
	g := gitCall{own: args[:len(args)-len(rest)], opts: opts}
	g.sub, g.args = shift(rest)
	return g
}

func (r *reader) git(args []word) {
	g := splitGit(args)
	if g.opts.has("h v help version") {
		g.sub = literal("help")
	}
	if g.sub.known() != "" && !among(g.sub.Text, gitBuiltins) && r.gitAlias(g) {
		return
	}
	c := r.add(slices.Concat(literals("git"), args))
	if !g.sub.Literal {
		c.Opaque = "git's subcommand, which may be push, is only known once it has started"
		return
	}
	if g.sub.Text == "push" {
		c.Push = r.push(g)
		return
	}
	r.subshell(func() {
		for _, dir := range g.opts.values("C") {
			r.chdir(dir)
		}
		r.frame.indirect = true
		c.Git = r.gitCommand(g)
		r.gitSubcommand(c, g)
	})
}

// gitCommand returns nil for git in a throw-away container's own files.
func (r *reader) gitCommand(g gitCall) *Git {
	dirs := r.targets(literal("."))
	if len(dirs) == 0 {
		return nil
	}
	relocated := g.opts.values("git-dir work-tree")
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"} {
		if r.scope.vars[name] != nil || r.env.Getenv(name) != "" {
			relocated = append(relocated, r.value(name))
		}
	}
	return &Git{Dir: dirs[0], Relocated: r.targets(relocated...), Settings: toWords(g.opts.values("c config-env")), Sub: g.sub.Text, Args: toWords(g.args)}
}

func (r *reader) push(g gitCall) *GitPush {
	opts, _ := parseAnywhere(g.args, "o push-option repo receive-pack exec recurse-submodules")
	dry := false
	for i, o := range opts {
		switch {
		case i > 0 && abbreviatesValued(opts[i-1]): // it may be that option's value
			dry = false
		case o.is("h help"):
			return nil
		case o.is("n dry-run") && (!o.long || len(o.name) > 1):
			dry = true
		case o.is("no-dry-run"):
			dry = false
		}
	}
	if dry && !hidesOptions(g.args) {
		return nil
	}
	env, known := r.environment()
	exact := join(g.own, "").Literal && join(g.args, "").Literal && r.scope.dir.Literal
	return &GitPush{Git: toWords(g.own), Args: toWords(g.args), Env: env, Plain: known && exact && !r.frame.indirect}
}

func abbreviatesValued(o option) bool {
	return o.long && o.value.Text == "" && o.is("push-option repo receive-pack exec recurse-submodules")
}

// gitSubcommand covers the other subcommands that push, delete, write files or run commands.
func (r *reader) gitSubcommand(c *Command, g gitCall) {
	switch g.sub.Text {
	case "send-pack", "http-push":
		c.Push = r.push(g)
	case "subtree":
		if _, rest := parseAnywhere(g.args, "P m b prefix message branch annotate onto"); len(rest) > 0 && rest[0].Text == "push" {
			g.args = rest[1:]
			c.Push = r.push(g)
		}
	case "clean":
		if opts, paths := parseAnywhere(g.args, "e exclude"); opts.has("d") && !opts.has("n h dry-run help") {
			c.deletes(nil)
			c.Writes = r.paths(paths...)
		}
	case "rm", "mv", "restore", "checkout":
		opts, paths := parseAnywhere(g.args, "s b B source")
		if g.sub.Text == "checkout" {
			paths = afterDashes(g.args)
		}
		if !opts.has("n cached dry-run") {
			c.Writes = r.paths(paths...)
		}
		if n := len(paths) - 1; g.sub.Text == "mv" && n > 0 && !opts.has("n dry-run") {
			r.transfer(c, FileChange{Action: Move, Into: n > 1, Keeps: !opts.has("f force")}, paths[n], paths[:n])
		}
	case "clone":
		_, rest := parseAnywhere(g.args, "b o c j branch origin depth config filter reference jobs")
		if len(rest) == 1 {
			rest = append(rest, literal(strings.TrimSuffix(path.Base(rest[0].Text), ".git")))
		}
		r.effect(c, Make, tail(rest)...)
	case "config":
		r.gitConfig(c, g.args)
	default:
		r.gitRuns(g)
	}
}

func (r *reader) gitRuns(g gitCall) {
	verb, rest := shift(operands(g.args))
	switch sub := g.sub.Text; {
	case sub == "submodule" && verb.Text == "foreach":
		r.chdir(unknown("$sm_path"))
		r.gitShell(operands(rest))
	case sub == "bisect" && verb.Text == "run":
		r.run(rest)
	case sub == "for-each-repo":
		r.chdir(unknown("$repo"))
		_, rest = parseLeading(g.args, "config")
		r.run(slices.Concat(literals("git"), rest))
	case among(sub, "rebase difftool filter-branch"):
		const scripts = "x exec extcmd setup tree-filter index-filter commit-filter env-filter msg-filter"
		opts, _ := parseAnywhere(g.args, scripts+" s X")
		for _, script := range opts.values(scripts) {
			r.shellCode(script)
		}
	}
}

// gitShell reads a command as git runs one: the first word is shell code, and the rest its arguments.
func (r *reader) gitShell(argv []word) {
	script, args := shift(argv)
	r.newShell()
	r.scope.set("@", args...)
	if len(args) > 0 {
		script = concat(script, literal(` "$@"`))
	}
	r.code(script)
}
