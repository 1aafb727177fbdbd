package shell

import (
	"path"
	"strings"
)

// runAll reads npm-run-all, whose arguments are patterns of script names, each perhaps with arguments.
func (r *reader) runAll(args []word) {
	_, tasks := parseAnywhere(args[:len(args)-len(afterDashes(args))], "max-parallel npm-path")
	p := r.nearestPackage()
	for _, task := range tasks {
		fields := strings.Fields(task.known())
		if len(fields) == 0 {
			continue
		}
		for _, name := range p.scriptsLike(fields[0]) {
			r.scriptWithHooks(p, managerCall{name: "npm", verb: name, args: withoutDashes(literals(fields[1:]...))})
		}
	}
}

// concurrently runs each argument in a shell. "npm:lint:*" is short for the scripts that match.
func (r *reader) concurrently(args []word) {
	_, jobs := parseAnywhere(args, `n c p m s l t names prefix-colors prefix max-processes success prefix-length timestamp-format
		name-separator restart-tries restart-after hide kill-signal default-input-target`)
	for _, job := range jobs {
		manager, task, ok := strings.Cut(job.known(), ":")
		if !ok || !among(manager, "npm pnpm yarn bun") {
			r.inScript("concurrently", func() { r.shellCode(job) })
			continue
		}
		pattern, rest, _ := strings.Cut(task, " ")
		p := r.nearestPackage()
		for _, name := range p.scriptsWithWildcard(pattern) {
			r.scriptWithHooks(p, managerCall{name: manager, verb: name, args: withoutDashes(literals(strings.Fields(rest)...))})
		}
	}
}

// monorepoTasks reads `turbo run` and `lerna run`, which run a script in every package that has it.
func (r *reader) monorepoTasks(name string, args []word) {
	passed := afterDashes(args)
	opts, tasks := parseAnywhere(args[:len(args)-len(passed)], "F filter scope concurrency cache-dir log-order output-logs ignore")
	if verb, rest := shift(tasks); verb.Text == "run" {
		tasks = rest
	} else if name == "lerna" {
		return
	}
	if len(tasks) == 0 || opts.has("h help dry-run graph") {
		return
	}
	for _, dir := range r.workspacePackages(opts.values("F filter scope")) {
		p := r.packageAt(path.Join(dir, "package.json"))
		for _, task := range tasks {
			r.scriptWithHooks(p, managerCall{name: name, verb: task.known(), args: passed})
		}
	}
}
