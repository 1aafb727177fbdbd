package shell

import (
	"path"
	"slices"
	"strings"
)

// A subcommand is a wrapper that a tool offers under a verb, as in `uv run`.
type subcommand struct {
	verbs  string // alternatives; the words of one are joined by "/"
	remote bool   // the command runs on another machine
	wrapperSyntax
}

const uvValued = `p w i f C P python with with-editable with-requirements from project directory package group only-group no-group
	extra no-extra env-file index index-url default-index extra-index-url find-links config-file cache-dir color`

var subcommands = []subcommand{
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "uv", valued: uvValued, chdir: "directory"}},
	{verbs: "tool/run", wrapperSyntax: wrapperSyntax{names: "uv", valued: uvValued, chdir: "directory", packages: true}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "pipx", valued: "spec python pip-args index-url", packages: true}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "poetry", valued: "C P directory project", chdir: "C directory"}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "pipenv pdm rye hatch pixi devbox", valued: "p e c project env environment manifest-path config venv"}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "conda mamba micromamba", valued: "n p r name prefix root-prefix cwd", chdir: "cwd"}},
	{verbs: "exec e", wrapperSyntax: wrapperSyntax{names: "bundle bundler", valued: "gemfile"}},
	{verbs: "exec", wrapperSyntax: wrapperSyntax{names: "composer", valued: "d working-dir", chdir: "d working-dir"}},
	{verbs: "exec", wrapperSyntax: wrapperSyntax{names: "asdf rbenv pyenv nodenv goenv jenv gem opam stack cabal"}},
	{verbs: "exec", wrapperSyntax: wrapperSyntax{names: "fnm", valued: "using"}},
	{verbs: "exec", wrapperSyntax: wrapperSyntax{names: "nvm direnv", operands: 1}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "rustup", operands: 1}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "volta", valued: "node npm pnpm yarn env"}},
	{verbs: "exec x", wrapperSyntax: wrapperSyntax{names: "mise rtx", valued: "C E c cd env command", chdir: "C cd", script: "c command", operands: 1, dashes: true}},
	{verbs: "run tool", wrapperSyntax: wrapperSyntax{names: "go", valued: "C tags mod modfile ldflags gcflags", chdir: "C", packages: true}},
	{verbs: "tool/run", wrapperSyntax: wrapperSyntax{names: "dotnet"}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "op doppler infisical dotenvx", valued: "f e p c env env-file project config token command", script: "command", dashes: true}},
	{verbs: "exec", wrapperSyntax: wrapperSyntax{names: "aws-vault chamber aws-okta", operands: 1, dashes: true}},
	{verbs: "run", wrapperSyntax: wrapperSyntax{names: "railway", valued: "s e service environment"}},
	{verbs: "run", remote: true, wrapperSyntax: wrapperSyntax{names: "heroku", valued: "a r s e app remote size env type"}},
	{verbs: "ssh", remote: true, wrapperSyntax: wrapperSyntax{names: "vagrant", valued: "c command", script: "c command"}},
	{verbs: "ssh/console", remote: true, wrapperSyntax: wrapperSyntax{names: "fly flyctl", valued: "a C u r app command user region machine", script: "C command"}},
	{verbs: "compute/ssh", remote: true, wrapperSyntax: wrapperSyntax{names: "gcloud", valued: "command zone project account", script: "command"}},
}

// runner reads the command that a tool runs for a subcommand such as `run` or `exec`.
func (r *reader) runner(name string, args []word) bool {
	switch name {
	case "assent":
		r.frame.indirect = true
		r.run(afterDashes(args))
		return true
	case "nix":
		if i := slices.IndexFunc(args, func(w word) bool { return among(w.Text, "-c --command") }); i >= 0 {
			r.frame.indirect = true
			r.run(args[i+1:])
		}
		return true
	}
	for _, s := range subcommands {
		if !among(name, s.names) {
			continue
		}
		switch rest, ok := s.arguments(args); {
		case !ok:
			continue
		case s.remote:
			r.onPlatform(name, s.wrapperSyntax, rest)
		default:
			r.unwrap(s.wrapperSyntax, rest)
		}
		return true
	}
	return false
}

// arguments returns args without the verb, if they have it.
func (s subcommand) arguments(args []word) ([]word, bool) {
	_, rest := parseLeading(args, s.valued)
	for verb := range strings.FieldsSeq(s.verbs) {
		if n := strings.Count(verb, "/") + 1; len(rest) >= n && join(rest[:n], "/").Text == verb {
			return slices.Concat(args[:len(args)-len(rest)], rest[n:]), true
		}
	}
	return nil, false
}

// onPlatform reads a command that a hosting platform's client runs on one of its machines.
func (r *reader) onPlatform(name string, w wrapperSyntax, args []word) {
	opts, rest := parseAnywhere(args, w.valued)
	host := append(opts.values("a app"), literal(name))[0]
	if w.script == "" {
		_, rest = parseLeading(args, w.valued)
	} else {
		host, rest = append(rest, host)[0], opts.values(w.script)
	}
	if len(rest) > 0 {
		r.frame.indirect = true
		r.ssh(slices.Concat([]word{host}, rest))
	}
}

// packagePrograms has the packages whose program is not named after them, as package=program.
const packagePrograms = `aws-cdk=cdk firebase-tools=firebase netlify-cli=netlify eas-cli=eas cdktf-cli=cdktf @nestjs/cli=nest
	@angular/cli=ng @changesets/cli=changeset @aws-amplify/cli=amplify @dotenvx/dotenvx=dotenvx dotenv-cli=dotenv awscli=aws
	azure-cli=az aws-sam-cli=sam django=django-admin @mikro-orm/cli=mikro-orm @shopify/cli=shopify @google/clasp=clasp`

// programOfPackage turns "prisma@5", "twine==6.1" or "@railway/cli" into the program that it runs.
func programOfPackage(spec word) word {
	name := spec.guess
	if i := strings.IndexAny(name[min(1, len(name)):], "@=<>[~"); i >= 0 && !strings.ContainsAny(name[:1], "./") {
		name = name[:i+1]
	}
	if strings.Contains(name, placeholder) || name == spec.guess && !spec.Literal {
		return spec
	}
	if program, ok := valueIn(packagePrograms, name); ok {
		return literal(program)
	}
	if scope, ok := strings.CutPrefix(name, "@"); ok {
		return literal(path.Base(strings.TrimSuffix(scope, "/cli")))
	}
	return literal(name)
}

// valueIn looks a key up in a list of key=value separated by spaces.
func valueIn(list, key string) (string, bool) {
	for item := range strings.FieldsSeq(list) {
		if k, value, _ := strings.Cut(item, "="); k == key {
			return value, true
		}
	}
	return "", false
}

// withoutDashes drops the "--" that separates a runner's arguments from those of its command.
func withoutDashes(args []word) []word {
	if first, rest := shift(args); first.Text == "--" {
		return rest
	}
	return args
}
