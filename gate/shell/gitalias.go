package shell

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	maxLookups    = 16 // alias look-ups in git, per script
	lookupTimeout = 2 * time.Second
)

// gitBuiltins cannot be redefined by an alias, so they need no look-up.
const gitBuiltins = `status add commit diff log push pull fetch checkout switch branch show stash merge rebase reset restore
	rev-parse remote tag config clone init grep blame rm mv clean am annotate apply archive bisect bundle cat-file
	check-attr check-ignore check-ref-format cherry cherry-pick commit-tree count-objects describe diff-files diff-index
	diff-tree difftool filter-branch for-each-ref for-each-repo format-patch fsck gc hash-object help http-push ls-files
	ls-remote ls-tree maintenance merge-base merge-file merge-tree mergetool name-rev notes prune range-diff read-tree
	reflog repack replace rerere rev-list revert send-pack shortlog show-branch show-ref sparse-checkout submodule subtree
	symbolic-ref update-index update-ref var verify-commit verify-tag version worktree write-tree`

// gitAlias reads what the subcommand stands for, if it is an alias.
func (r *reader) gitAlias(g gitCall) bool {
	name := "alias." + strings.ToLower(g.sub.Text)
	if slices.Contains(r.frame.calls, name) {
		return false
	}
	text := r.aliasText(g, name)
	if text.Literal && text.Text == "" {
		return false
	}
	defer r.enter()()
	r.frame.calls = append(slices.Clip(r.frame.calls), name)
	c := r.add(slices.Concat(literals("git"), g.own, []word{g.sub}, g.args))
	switch {
	case !text.Literal:
		c.Opaque = "what the git alias " + truncate(g.sub.Text) + " stands for could not be found out"
	case strings.HasPrefix(text.Text, "!"):
		r.subshell(func() {
			r.frame.indirect = true
			r.chdir(unknown("$GIT_WORK_TREE"))
			for _, setting := range g.opts.values("c") { // git passes -c settings on to the commands that it runs
				r.storeAlias(setting.cut())
			}
			r.gitShell(slices.Concat([]word{text.from(1)}, g.args))
		})
	default:
		r.found[len(r.found)-1].expanded = true
		r.git(slices.Concat(g.own, splitQuoted(text.Text), g.args))
	}
	return true
}

func (r *reader) aliasText(g gitCall, name string) word {
	for _, o := range slices.Backward(g.opts) {
		key, value, ok := o.value.cut()
		switch {
		case o.name != "c" && o.name != "config-env":
		case !ok && !o.value.Literal, strings.HasPrefix(strings.ToLower(key), "include"):
			return unknown(name)
		case strings.EqualFold(key, name) && o.long:
			return r.value(value.Text)
		case strings.EqualFold(key, name):
			return value
		}
	}
	if text, ok := r.config[name]; ok {
		return text
	}
	if r.frame.remote || r.offline {
		return literal("")
	}
	return r.lookUpAlias(g, name)
}

// lookUpAlias looks an alias up with `git config`, which runs no other program. Only the repository's path and the
// variables that choose configuration files are taken from the script.
func (r *reader) lookUpAlias(g gitCall, name string) word {
	argv := []string{"-C", r.scope.dir.known()}
	if !r.scope.dir.Literal {
		argv[1] = r.env.Dir
	}
	for _, o := range g.opts {
		if o.value.Literal && o.name == "C" {
			argv = append(argv, "-C", o.value.Text)
		} else if o.value.Literal && o.name == "git-dir" {
			argv = append(argv, "--git-dir="+o.value.Text)
		}
	}
	env := r.configEnvironment()
	text, ok := r.gitConfigValue(argv, env, name)
	if !ok { // the folder may be one that the script has yet to make
		text, ok = r.gitConfigValue([]string{"-C", "/"}, env, name)
	}
	if !ok {
		return unknown(name)
	}
	return literal(text)
}

func (r *reader) configEnvironment() []string {
	env := []string{"HOME=" + r.env.Home}
	for name := range strings.FieldsSeq("XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_DIR") {
		if value := r.env.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	set, _ := r.environment()
	for _, v := range set {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "GIT_CONFIG_") || among(name, "HOME XDG_CONFIG_HOME GIT_DIR") {
			env = append(env, v)
		}
	}
	return env
}

func (r *reader) gitConfigValue(argv, env []string, name string) (text string, ok bool) {
	key := strings.Join(slices.Concat(argv, env, []string{name}), placeholder)
	if text, ok := r.aliasCache[key]; ok {
		return text, true
	}
	if r.lookups++; r.lookups > maxLookups {
		return "", false
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append(argv, "config", "--get", name)...)
	cmd.Env = env
	out, err := cmd.Output()
	if ctx.Err() != nil {
		r.lookups = maxLookups
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	if unset := exited && exit.ExitCode() == 1; err != nil && !unset && !errors.Is(err, exec.ErrNotFound) {
		return "", false
	}
	r.aliasCache[key] = strings.TrimSuffix(string(out), "\n")
	return r.aliasCache[key], true
}

func (r *reader) gitConfig(c *Command, args []word) {
	opts, rest := parseAnywhere(args, "f file type")
	if len(rest) > 0 && rest[0].Text == "set" {
		rest = rest[1:]
	}
	if len(rest) > 1 {
		c.Writes = r.paths(opts.values("f file")...)
		r.storeAlias(rest[0].Text, rest[1], true)
	}
}

func (r *reader) storeAlias(key string, text word, ok bool) {
	if key = strings.ToLower(key); ok && strings.HasPrefix(key, "alias.") {
		r.config[key] = text
	}
}

// splitQuoted splits an alias as git does: at blanks, with quotes and backslashes but no expansion.
func splitQuoted(text string) []word {
	var words []word
	var field []byte
	var quote byte
	open := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && strings.IndexByte(" \t\n", c) >= 0:
			if open {
				words = append(words, literal(string(field)))
			}
			field, open = nil, false
			continue
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '\\' && quote != '\'' && i+1 < len(text):
			i++
			field = append(field, text[i])
		default:
			field = append(field, c)
		}
		open = true
	}
	if open {
		words = append(words, literal(string(field)))
	}
	return words
}
