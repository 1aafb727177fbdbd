package shell

import (
	"slices"
)

// launcher reads the programs that have a way of their own to name a command.
func (r *reader) launcher(name string, args []word) bool {
	if among(name, "env genv cross-env") {
		r.envProgram(args)
		return true
	}
	defer r.enter()()
	r.at.indirect = true
	switch name {
	case "xargs", "gxargs":
		r.xargs(args)
	case "parallel":
		r.parallel(args)
	case "fd", "fdfind":
		r.fd(args)
	case "watch":
		if opts, rest := leading(args, "n q interval equexit"); opts.has("x exec") {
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
	case "assent", "op", "doppler", "aws-vault", "mise", "dotenv", "infisical":
		r.run(afterDashes(args))
	case "npm", "pnpm", "yarn", "bun", "bundle", "uv", "poetry", "pipenv", "pdm", "conda", "micromamba", "direnv":
		r.projectTool(name, args)
	default:
		return false
	}
	return true
}

func (r *reader) envProgram(args []word) {
	opts, rest := leading(args, "u C S P a unset chdir split-string argv0")
	if len(rest) > 0 && rest[0].Text == "-" {
		rest, r.at.indirect = rest[1:], true
	}
	r.at.indirect = r.at.indirect || opts.has("u i P unset ignore-environment")
	for _, dir := range opts.values("C chdir") {
		r.chdir(dir)
	}
	if split := opts.values("S split-string"); len(split) > 0 {
		r.sc.set("@", rest...)
		r.code(concat(literal("env "), join(split, " "), literal(` "$@"`)))
		return
	}
	r.run(r.exports(rest))
}

func (r *reader) su(name string, args []word) {
	opts, rest := anywhere(args, "c s g G u command shell group user run")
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

// projectTool reads `npm exec`, `uv run` and their kin. A script of the project's is a file, and unseen.
func (r *reader) projectTool(name string, args []word) {
	const valued = "C n p c F w prefix cwd dir filter name package call with python project directory group extra env-file workspace"
	_, rest := leading(args, valued)
	verb, after := shift(rest)
	switch scripts := among(name, "npm pnpm yarn bun"); {
	case name == "direnv" && verb.Text == "exec":
		r.run(tail(after))
	case among(verb.Text, "exec x dlx"), verb.Text == "run" && !scripts:
		r.unwrap(wrapping{valued: valued, script: "c call"}, after)
	case scripts && among(verb.Text, "rimraf shx"):
		r.run(rest)
	}
}

func afterDashes(args []word) []word {
	if i := slices.IndexFunc(args, func(w word) bool { return w.Text == "--" }); i >= 0 {
		return args[i+1:]
	}
	return nil
}
