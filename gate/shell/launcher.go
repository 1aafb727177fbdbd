package shell

import (
	"slices"
)

// launcher reads the programs, such as xargs and ssh, that each have their own syntax for the command to run.
func (r *reader) launcher(name string, args []word) bool {
	if among(name, "env genv cross-env") {
		r.envProgram(args)
		return true
	}
	defer r.enter()()
	r.frame.indirect = true
	switch name {
	case "xargs", "gxargs":
		r.xargs(args)
	case "parallel":
		r.parallel(args)
	case "fd", "fdfind":
		r.fd(args)
	case "watch":
		if opts, rest := parseLeading(args, "n q interval equexit"); opts.has("x exec") {
			r.run(rest)
		} else {
			r.shellCode(rest...)
		}
	case "su", "runuser", "script", "sg", "nix-shell":
		r.su(name, args)
	case "ssh":
		r.ssh(args)
	case "docker", "podman", "nerdctl", "docker-compose":
		r.container(args)
	case "kubectl", "oc":
		r.pod(args)
	case "npm", "pnpm", "yarn", "bun":
		r.packageManager(name, args)
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		r.runAll(args)
	case "concurrently", "conc":
		r.concurrently(args)
	case "turbo", "lerna":
		r.monorepoTasks(name, args)
	case "make", "gmake":
		r.makeProgram(args)
	case "just":
		r.just(args)
	case "tmux":
		r.tmux(args)
	default:
		return false
	}
	return true
}

func (r *reader) envProgram(args []word) {
	opts, rest := parseLeading(args, "u C S P a unset chdir split-string argv0")
	if len(rest) > 0 && rest[0].Text == "-" {
		rest, r.frame.indirect = rest[1:], true
	}
	r.frame.indirect = r.frame.indirect || opts.has("u i P unset ignore-environment")
	for _, dir := range opts.values("C chdir") {
		r.chdir(dir)
	}
	if split := opts.values("S split-string"); len(split) > 0 {
		r.scope.set("@", rest...)
		r.code(concat(literal("env "), join(split, " "), literal(` "$@"`)))
		return
	}
	r.run(r.exports(rest))
}

func (r *reader) su(name string, args []word) {
	opts, rest := parseAnywhere(args, "c s g G u command shell group user run")
	scripts := opts.values("c command run")
	for _, script := range scripts {
		r.shellCode(script)
	}
	switch {
	case name == "runuser" && opts.has("u user"):
		r.run(rest)
	case name == "su" && len(scripts) == 0:
		r.shell(nil)
	}
}

// tmux reads the command that a new window runs, and the keys that are typed into one.
func (r *reader) tmux(args []word) {
	_, rest := parseLeading(args, "c f L S T")
	verb, rest := shift(rest)
	opts, rest := parseLeading(rest, "c e F l n p s t x y")
	switch {
	case among(verb.Text, "send send-keys"):
		r.chdir(unknown("$PWD"))
		if n := len(rest) - 1; n > 0 && among(rest[n].Text, "Enter C-m") {
			r.inScript("tmux send-keys", func() { r.shellCode(rest[:n]...) })
		}
	case among(verb.Text, "new new-session neww new-window splitw split-window"):
		for _, dir := range opts.values("c") {
			r.chdir(dir)
		}
		if len(rest) == 1 {
			r.inScript("tmux "+verb.Text, func() { r.shellCode(rest...) })
		} else {
			r.run(rest)
		}
	}
}

func afterDashes(args []word) []word {
	if i := slices.IndexFunc(args, func(w word) bool { return w.Text == "--" }); i >= 0 {
		return args[i+1:]
	}
	return nil
}
