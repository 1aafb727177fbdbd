package shell

import (
	"slices"
	"strings"
)

// The verbs that mean something to a package manager itself. Any other names a script or an installed program.
const (
	sharedVerbs = "add audit bin cache config create help info init install i link list ls login logout outdated pack patch publish remove rm unlink update upgrade version why"
	pnpmVerbs   = "deploy dedupe env fetch import licenses prune rebuild root setup store un uninstall up view dist-tag deprecate unpublish owner whoami"
	yarnVerbs   = "autoclean check dedupe global import licenses node npm owner plugin policies rebuild set tag team unplug up upgrade-interactive versions"
	bunVerbs    = "a build pm repl test"
)

// A managerCall is a command line of npm, pnpm, yarn or bun.
type managerCall struct {
	name string
	opts options
	verb string
	args []word
}

func (m managerCall) valued() string {
	if m.name == "npm" {
		return "C w c prefix workspace package call registry loglevel cache userconfig tag otp access script-shell"
	}
	return "C F dir cwd filter filter-prod package registry loglevel reporter token tag otp access env-file from include exclude jobs workspace-concurrency"
}

// next takes the options before the next word, and makes that word the verb.
func (m *managerCall) next() {
	opts, rest := parseLeading(m.args, m.valued())
	verb, rest := shift(rest)
	m.opts, m.verb, m.args = append(m.opts, opts...), verb.known(), rest
}

// values matches whole names only, since these tools have options such as --workspace and --workspaces.
func (m managerCall) values(names string) (values []word) {
	for _, o := range m.opts {
		if among(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}

func (m managerCall) has(names string) bool { return len(m.values(names)) > 0 }

func (r *reader) packageManager(name string, args []word) {
	m := managerCall{name: name, args: slices.Clone(args)}
	if i := slices.IndexFunc(args, func(w word) bool { return w.Text == "-ws" }); i >= 0 && name == "npm" {
		m.args[i] = literal("--workspaces")
	}
	if name == "bun" && r.inlineCode(name, args) {
		return
	}
	m.next()
	switch {
	case name == "yarn" && m.verb == "workspace" && len(m.args) > 0:
		m.opts, m.args = append(m.opts, option{name: "filter", value: m.args[0]}), m.args[1:]
		m.next()
	case name == "yarn" && m.verb == "workspaces":
		m.opts = append(m.opts, option{name: "recursive"})
		if m.next(); m.verb == "foreach" {
			m.next()
		}
	}
	switch {
	case among(m.verb, "exec x dlx"):
		r.managerExec(m)
	case among(m.verb, "run run-script rum urn"):
		m.takeOwnOptions()
		m.next()
		r.inPackages(m, func() { r.scriptOrProgram(m) })
	case name == "npm" && among(m.verb, "test t tst start stop restart"):
		m.takeOwnOptions()
		if m.verb[0] == 't' {
			m.verb = "test"
		}
		r.inPackages(m, func() { r.scriptOrProgram(m) })
	case name == "npm" || m.isOwnVerb():
		opts, rest := parseAnywhere(m.args, m.valued())
		m.opts, m.args = append(m.opts, opts...), rest
		r.lifecycle(m)
	default:
		r.inPackages(m, func() { r.scriptOrProgram(m) })
	}
}

func (m managerCall) isOwnVerb() bool {
	return m.verb == "" || among(m.verb, sharedVerbs) || m.name == "pnpm" && among(m.verb, pnpmVerbs) ||
		m.name == "yarn" && among(m.verb, yarnVerbs) || m.name == "bun" && among(m.verb, bunVerbs)
}

// takeOwnOptions consumes every option before "--", as npm does and the other package managers do not.
func (m *managerCall) takeOwnOptions() {
	if m.name == "npm" {
		opts, rest := parseAnywhere(m.args, m.valued())
		m.opts, m.args = append(m.opts, opts...), rest
	}
}

func (r *reader) managerExec(m managerCall) {
	opts, rest := parseLeading(m.args, m.valued()+" p")
	m.opts = append(m.opts, opts...)
	r.inPackages(m, func() {
		switch {
		case m.name == "npm" && m.has("c call"):
			r.shellCode(m.values("c call")...)
		case m.has("c shell-mode"), m.verb == "exec" && len(rest) == 1 && strings.Contains(rest[0].Text, " "):
			r.shellCode(rest...)
		case len(rest) > 0:
			r.run(slices.Concat([]word{programOfPackage(rest[0])}, withoutDashes(rest[1:])))
		}
	})
}

// inPackages calls read in each package that the options select. If those cannot be worked out, it calls read once, in
// an unknown folder.
func (r *reader) inPackages(m managerCall, read func()) {
	if m.has("h help") {
		return
	}
	for _, dir := range m.values("C prefix dir cwd") {
		r.chdir(dir)
	}
	filters := m.values("F filter filter-prod workspace include")
	if m.name == "npm" {
		filters = append(filters, m.values("w")...)
	}
	switch {
	case len(filters) > 0 || m.has("r recursive workspaces ws"):
		r.inEach(r.workspacePackages(filters), read)
	case m.name == "pnpm" && m.has("w workspace-root"):
		root, _ := r.workspace()
		r.inEach([]string{root}, read)
	default:
		read()
	}
}

func (r *reader) inEach(dirs []string, read func()) {
	if len(dirs) == 0 {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		r.subshell(func() {
			if dir == "" {
				r.chdir(unknown("$PWD"))
			} else {
				r.chdir(literal(dir))
			}
			read()
		})
	}
}

// scriptOrProgram reads the script that the verb names. Without one, all but npm run the installed program of that name.
func (r *reader) scriptOrProgram(m managerCall) {
	if m.name != "npm" {
		m.args = withoutDashes(m.args)
	}
	switch p := r.nearestPackage(); {
	case m.verb == "":
	case p.Scripts[m.verb] != "":
		r.scriptWithHooks(p, m)
	case m.name == "pnpm" && len(m.verb) > 2 && m.verb[0] == '/' && strings.HasSuffix(m.verb, "/"):
		for _, m.verb = range p.scriptsMatching(m.verb[1 : len(m.verb)-1]) {
			r.scriptWithHooks(p, m)
		}
	case m.name == "pnpm" && among(m.verb, "t tst"):
		m.verb = "test"
		r.scriptWithHooks(p, m)
	case m.name != "npm" && !strings.Contains(m.verb, ":") && !among(m.verb, "test start"):
		r.run(slices.Concat(literals(m.verb), m.args))
	}
}

func (r *reader) scriptWithHooks(p jsPackage, m managerCall) {
	if !m.has("ignore-scripts") {
		r.packageScript(p, m.name, "pre"+m.verb, nil)
	}
	r.packageScript(p, m.name, m.verb, m.args)
	if !m.has("ignore-scripts") {
		r.packageScript(p, m.name, "post"+m.verb, nil)
	}
}

func (r *reader) packageScript(p jsPackage, manager, name string, args []word) {
	text := p.Scripts[name]
	if text == "" {
		return
	}
	r.inScript(manager+" run "+name, func() {
		r.chdir(literal(p.dir))
		r.newShell()
		r.scope.set("npm_execpath", literal(manager))
		r.scope.set("@", args...)
		if len(args) > 0 {
			text += ` "$@"`
		}
		r.script(text)
	})
}

// lifecycle reads the project's scripts that a package manager runs for its own verbs.
func (r *reader) lifecycle(m managerCall) {
	var scripts string
	switch {
	case m.has("ignore-scripts g global v version"):
	case among(m.verb, "install i ci") && len(m.args) == 0, m.name == "yarn" && m.verb == "":
		scripts = "preinstall install postinstall prepare"
	case m.verb == "version" && (len(m.args) > 0 || m.name == "yarn"):
		scripts = "preversion version postversion"
	case m.verb == "pack":
		scripts = "prepack prepare postpack"
	case m.verb == "publish" && !m.has("dry-run"):
		scripts = "prepublishOnly prepack prepare postpack publish postpublish"
	}
	if scripts == "" {
		return
	}
	r.inPackages(m, func() {
		p := r.nearestPackage()
		for name := range strings.FieldsSeq(scripts) {
			r.packageScript(p, m.name, name, nil)
		}
	})
}
