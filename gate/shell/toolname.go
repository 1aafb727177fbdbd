package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// knownTools are the programs that a variable is assumed to name: $PYTHON, $KUBECTL_BIN, ${LINT:-eslint}. Programs
// that only delete or overwrite are left out, so that a computed name for one still needs approval.
const knownTools = `python pip pipx uv poetry pipenv pdm conda pytest tox nox ruff black mypy flake8 pylint isort alembic
	node npm npx pnpm yarn bun deno tsc tsx eslint prettier jest vitest vite webpack playwright prisma
	ruby bundle gem rake rails rspec rubocop perl php composer phpunit java javac mvn gradle kotlinc dotnet swift xcodebuild
	go gofmt golangci-lint cargo rustc rustup cc c++ gcc g++ clang clang++ clang-format clang-tidy ld ar make gmake cmake ctest ninja meson bazel just
	git gh glab docker docker-compose podman kubectl kustomize helm kind minikube terraform tofu terragrunt pulumi ansible ansible-playbook
	aws gcloud gsutil az psql pg_dump mysql sqlite3 redis-cli mongosh curl wget jq yq grep rg sed awk tar ssh protoc shellcheck brew adb flutter
	sh bash zsh sudo vi vim nvim nano emacs code less more cat open xdg-open chrome chromium firefox`

// toolVariables are the variables that by custom name a tool of another name, as variable=tool.
const toolVariables = `py=python pyexe=python cxx=c++ fc=gfortran editor=vi visual=vi pager=less browser=xdg-open shell=sh tf=terraform
	kube=kubectl compose=docker-compose maven=mvn gocmd=go container_engine=docker container_runtime=docker container_tool=docker
	npm_execpath=npm npm_node_execpath=node`

// toolNamedBy returns the program, with any arguments, that a computed word plainly names, or nil.
func (r *reader) toolNamedBy(w word) []word {
	if tool := whichTarget(w); tool != "" {
		return literals(tool)
	}
	variable, fallback, ok := variableIn(w.Text)
	if !ok {
		return nil
	}
	if v := r.scope.vars[variable]; v != nil { // the script set it, so its name says nothing
		if tool, ok := strings.CutPrefix(w.guess, placeholder+"/"); ok && !strings.ContainsAny(tool, placeholder+"*?[") {
			return literals(path.Base(tool))
		}
		if w.guess = r.value(variable).guess; w.guess == placeholder {
			return nil
		}
	} else if w.guess == placeholder && fallback == "" {
		return toolFromVariableName(variable)
	}
	value := w.guess // from the environment, or a default
	if value == placeholder {
		value = fallback
	}
	words := []string{value}
	if w.splits {
		words = strings.Fields(value)
	}
	if len(words) == 0 || strings.Contains(strings.Join(words[1:], ""), placeholder) {
		return nil
	}
	if words[0] = path.Base(words[0]); !isKnownTool(words[0]) {
		return nil
	}
	return literals(words...)
}

// variableIn parses $NAME, ${NAME}, ${NAME:-fallback} and similar forms.
func variableIn(text string) (name, fallback string, ok bool) {
	name, ok = strings.CutPrefix(text, "$")
	if inner, braced := strings.CutPrefix(name, "{"); braced && strings.Index(inner, "}") == len(inner)-1 {
		name = strings.TrimSuffix(inner, "}")
		if i := strings.IndexAny(name, ":-=?"); i >= 0 {
			if rest := strings.TrimPrefix(name[i:], ":"); strings.HasPrefix(rest, "-") || strings.HasPrefix(rest, "=") {
				fallback = rest[1:]
			} else if !strings.HasPrefix(rest, "?") {
				return "", "", false
			}
			name = name[:i]
		}
	}
	return name, fallback, ok && syntax.ValidName(name)
}

// toolFromVariableName guesses a tool from the name of a variable whose value is unknown.
func toolFromVariableName(variable string) []word {
	name := strings.ToLower(variable)
	for _, suffix := range []string{"_bin", "_binary", "_cmd", "_command", "_exe", "_exec", "_executable", "_path", "_cli"} {
		name = strings.TrimSuffix(name, suffix)
	}
	name = strings.TrimPrefix(name, "venv_")
	if tool, ok := valueIn(toolVariables, name); ok {
		return literals(tool)
	}
	for _, tool := range []string{name, strings.ReplaceAll(name, "_", "-")} {
		if isKnownTool(tool) && !among(tool, "code open more kind") { // as variables these are ordinary words
			return literals(tool)
		}
	}
	return nil
}

func isKnownTool(name string) bool {
	return among(name, knownTools) || among(unversioned(name), knownTools)
}

// unversioned turns python3.12 into python, and gcc-14 into gcc.
func unversioned(name string) string { return strings.TrimRight(name, "0123456789.-") }

// pathFinders print the path of the program that is named after them.
const pathFinders = "which,command -v,type -p,type -P,whence -p,xcrun -f,xcrun --find,pyenv which,rbenv which,asdf which,mise which,rustup which"

// whichTarget returns the program in $(which NAME) or a similar look-up, or "". For $(which a || which b) it returns a.
func whichTarget(w word) (tool string) {
	for _, args := range slices.Backward(substituted(w)) {
		last := len(args) - 1
		if !slices.Contains(strings.Split(pathFinders, ","), strings.Join(args[:last], " ")) || args[last] == "" {
			return ""
		}
		tool = args[last]
	}
	return tool
}
