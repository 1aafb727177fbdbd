package shell

import (
	"slices"
	"strings"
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
		if i := slices.IndexFunc(args, func(w word) bool { return among(w.Text, "-x -X --exec --exec-batch") }); i >= 0 {
			r.run(supplied(args[i+1:], "{}", true))
		}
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
		r.elsewhere()
		r.run(afterDashes(args))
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

func (r *reader) xargs(args []word) {
	opts, rest := leading(args, "a d E I J L n P R s S arg-file delimiter max-args max-procs max-chars process-slot-var")
	mark := ""
	for _, value := range opts.values("I J i replace") {
		if mark = value.Text; mark == "" {
			mark = "{}"
		}
	}
	r.at.stdin = nil
	if len(rest) > 0 {
		r.run(supplied(rest, mark, mark == ""))
	}
}

func (r *reader) parallel(args []word) {
	_, rest := leading(args, "j P n N L a S I d jobs max-args arg-file sshlogin colsep delimiter joblog results timeout delay halt retries")
	end := slices.IndexFunc(rest, func(w word) bool { return strings.HasPrefix(w.Text, ":::") })
	switch {
	case len(rest) == 0:
		r.shell(nil)
	case end == 0:
		for _, job := range rest[1:] {
			r.shellCode(job)
		}
	default:
		if end > 0 {
			rest = rest[:end]
		}
		// parallel quotes what it fills in, so an item is never code.
		job := join(rest, " ")
		if !strings.Contains(job.Text, "{}") {
			job = concat(job, literal(" {}"))
		}
		job.Text = strings.ReplaceAll(job.Text, "{}", `"$ITEM"`)
		r.shellCode(job)
	}
}

// supplied marks the arguments that another program fills in: each that holds mark, or else one more.
func supplied(args []word, mark string, appends bool) []word {
	args = slices.Clone(args)
	for i, arg := range args {
		if mark != "" && strings.Contains(arg.Text, mark) {
			args[i].Literal, args[i].guess, appends = false, strings.ReplaceAll(arg.guess, mark, hole), false
		}
	}
	if appends && len(args) > 0 {
		more := unknown("…")
		more.splits = true
		args = append(args, more)
	}
	return args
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

// elsewhere leaves this machine, and with it the directory, the variables and the files.
func (r *reader) elsewhere() {
	r.sc, r.at.remote = newScope(Env{}), true
}

func (r *reader) ssh(args []word) {
	const valued = "B b c D E e F I i J L l m O o p Q R S W w"
	_, rest := leading(args, valued)
	_, rest = leading(tail(rest), valued)
	r.elsewhere()
	if len(rest) == 0 {
		r.shell(nil)
		return
	}
	r.shellCode(rest...)
}

func (r *reader) container(args []word) {
	const global = "H c f p l host context config file project-name profile env-file log-level project-directory"
	_, rest := leading(args, global)
	verb, rest := shift(rest)
	if among(verb.Text, "compose container") {
		_, rest = leading(rest, global)
		verb, rest = shift(rest)
	}
	if !among(verb.Text, "exec run") {
		return
	}
	opts, rest := leading(rest, `e u w v p h l m env env-file user workdir volume publish name network net mount entrypoint
		platform hostname label memory cpus gpus add-host cap-add cap-drop device pull restart shm-size security-opt tmpfs
		ulimit volumes-from index dns ipc pid`)
	r.elsewhere()
	r.run(slices.Concat(opts.values("entrypoint"), tail(rest)))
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
