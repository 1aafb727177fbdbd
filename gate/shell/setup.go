package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// setupCommands print shell code that only prepares the environment. Each is the start of a command,
// in which a word may have alternatives.
const setupCommands = `
pyenv|rbenv|nodenv|goenv|jenv|plenv|phpenv|luaenv|scalaenv|swiftenv|exenv|anyenv|frum|hub init|virtualenv-init|alias
fnm|opam|minikube|docker-machine|podman-machine|crc|mise|rtx|pkgx env|docker-env|podman-env|oc-env|hook-env
mise|rtx|vfox|proto|hermit|flox activate
opam config env
conda|mamba|micromamba shell.bash|shell.zsh|shell.posix hook|activate
mamba|micromamba shell hook|activate
pixi shell-hook
poetry env activate
pdm venv activate
luarocks path
brew|devbox shellenv
devbox global shellenv
nix print-dev-env
direnv hook|export
ssh-agent|keychain|gpg-agent|gnome-keyring-daemon|dbus-launch|dircolors|gdircolors|lesspipe|path_helper|resize
starship|zoxide|atuin|oh-my-posh|mcfly init
fzf --bash|--zsh
go env
op signin
aws configure export-credentials
register-python-argcomplete|register-python-argcomplete3
`

// Any tool's completion script is set-up too: `TOOL completion bash`, with nothing but these words after the tool.
const (
	completionVerbs = "completion completions --completion --completions complete autocomplete generate-shell-completion shell-completion gen-completions --show-completion"
	completionWords = "bash zsh fish sh -s --shell --bash --zsh --shell=bash --shell=zsh generate script --no-descriptions"
)

// isSetup reports whether w is exactly the output of a command that prepares the environment.
func (r *reader) isSetup(w word) bool {
	commands := substituted(w)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(args []string) bool {
		return r.scope.funcs[args[0]] != nil || !setsUp(args)
	})
}

func setsUp(args []string) bool {
	if among(args[0], "true :") {
		return true
	}
	for line := range strings.Lines(setupCommands) {
		pattern := strings.Fields(line)
		if len(pattern) > 0 && len(args) >= len(pattern) && slices.EqualFunc(pattern, args[:len(pattern)], isAlternative) {
			return true
		}
	}
	return slices.ContainsFunc(args[1:], func(arg string) bool { return among(arg, completionVerbs) }) && !among(args[0], fetchers+" cat "+shells) &&
		!slices.ContainsFunc(args[1:], func(arg string) bool { return !among(arg, completionVerbs+" "+completionWords) })
}

func isAlternative(alternatives, text string) bool {
	return slices.Contains(strings.Split(alternatives, "|"), text)
}

// substituted parses a word that consists of one substitution, whose body is a simple command or several joined by ||.
// It returns each command as its program's base name and its arguments, with "" for a computed one.
func substituted(w word) [][]string {
	if w.guess != placeholder || !strings.HasPrefix(w.Text, "$(") && !strings.HasPrefix(w.Text, "<(") && !strings.HasPrefix(w.Text, "`") {
		return nil
	}
	file, err := parse(w.Text)
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) != 1 || len(call.Args[0].Parts) != 1 {
		return nil
	}
	var stmts []*syntax.Stmt
	switch part := call.Args[0].Parts[0].(type) {
	case *syntax.CmdSubst:
		stmts = part.Stmts
	case *syntax.ProcSubst:
		stmts = part.Stmts
	}
	if len(stmts) != 1 {
		return nil
	}
	return alternatives(stmts[0], w.Text)
}

func alternatives(s *syntax.Stmt, src string) [][]string {
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if x, y := alternatives(c.X, src), alternatives(c.Y, src); c.Op == syntax.OrStmt && x != nil && y != nil {
			return append(x, y...)
		}
	case *syntax.CallExpr:
		var args []string
		for i, arg := range c.Args {
			from, to := span(arg, src)
			text := strings.NewReplacer(`"`, "", "'", "").Replace(src[from:to])
			if i == 0 {
				text = text[strings.LastIndex(text, "/")+1:]
			}
			if strings.ContainsAny(text, "$`*?(){}\\") {
				text = ""
			}
			args = append(args, text)
		}
		if len(args) > 0 && args[0] != "" {
			return [][]string{args}
		}
	}
	return nil
}
