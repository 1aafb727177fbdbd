package shell

import (
	"slices"
	"strings"

	"assent/internal/secret"
)

// interferingCommand describes a command that may change the repository before the push at index i finishes, or returns "".
// The caller guarantees that no command before index from does.
func (r *reader) interferingCommand(i, from int) string {
	for j := from; j < min(max(i, r.found[i].overlaps), len(r.found)); j++ {
		r.spend(1)
		if j == i {
			continue
		}
		what, known := r.changes[j]
		if !known && !r.found[j].leavesGitAlone() {
			what = r.found[j].summary()
		}
		if r.changes[j] = what; what != "" {
			return what
		}
	}
	return ""
}

func (c Command) summary() string {
	var texts []string
	for _, arg := range c.Args[:min(len(c.Args), 4)] {
		texts = append(texts, arg.Text)
	}
	switch {
	case strings.Join(texts, "") != "":
		return truncate(secret.Mask(strings.Join(texts, " ")))
	case len(c.Writes) > 0:
		return "a write to " + truncate(c.Writes[0])
	}
	return "a command that cannot be read"
}

// readOnlyPrograms never change a repository. Wrappers such as sudo are among them because the command that they run is listed,
// and judged, separately.
const readOnlyPrograms = `cd pushd popd pwd echo printf true false : test [ exit set unset sleep date ls cat head tail grep rg wc
	sort uniq cut tr tee which type whoami id uname basename dirname realpath jq command builtin eval exec env time
	timeout nice nohup stdbuf sudo`

// leavesGitAlone reports whether the command leaves refs, remotes and git's settings as they were.
func (c listedCommand) leavesGitAlone() bool {
	if c.Opaque != "" || slices.ContainsFunc(c.Writes, insideGit) {
		return false
	}
	if len(c.Args) == 0 || c.expanded {
		return true
	}
	args := fromWords(c.Args[1:])
	switch name := c.Args[0].Text; {
	case name == "git":
		return splitGit(args).isReadOnly()
	case among(name, shells):
		opts, _ := parseLeading(args, "o O")
		return opts.has("c")
	default:
		return among(name, readOnlyPrograms)
	}
}

func insideGit(path string) bool {
	return strings.Contains(path, ".git") || strings.Contains(path, "git/config") || strings.Contains(path, "*")
}

func (g gitCall) isReadOnly() bool {
	opts, rest := parseAnywhere(g.args, "")
	switch g.sub.Text {
	case "branch", "tag":
		return len(rest) == 0 && !opts.has("u set-upstream-to unset-upstream")
	case "remote":
		return len(rest) == 0 || among(rest[0].Text, "get-url show")
	case "config":
		return opts.has("l get get-all list")
	case "push":
		return opts.has("n dry-run") && !opts.has("no-dry-run u set-upstream o")
	}
	return among(g.sub.Text, "status log diff show rev-parse rev-list ls-files ls-remote describe shortlog blame grep cat-file merge-base show-ref for-each-ref version help add")
}

// Disturbs reports whether the command may change what a later push sends.
func (c Command) Disturbs() bool { return !listedCommand{Command: c}.leavesGitAlone() }

// PushesInherit reports whether every push among the commands runs on this machine, and keeps the value
// that the variable had when the script started. In doubt it is false.
func PushesInherit(commands []Command, variable string) bool {
	names := func(text string) bool { return strings.Contains(text, variable) }
	var cleared, switched bool
	for _, c := range commands {
		if slices.ContainsFunc(c.Env, names) || slices.ContainsFunc(c.Args, func(w Word) bool { return names(w.Text) }) {
			return false
		}
		// The list does not record which commands a wrapper runs, so assume that it runs every later one.
		cleared, switched = cleared || c.clearsEnvironment(), switched || c.switchesSession()
		if c.Push != nil && (c.Host != "" || c.Container != "" || cleared || switched && !c.Push.Plain) {
			return false
		}
	}
	return true
}

// switchesSession is true of a program that runs commands as another user, or in another process's environment.
func (c Command) switchesSession() bool {
	return len(c.Args) > 0 && among(c.Args[0].Text, `sudo doas pkexec run0 gosu su-exec su runuser sg setpriv chroot nsenter
		systemd-run wsl nix nix-shell tmux screen at batch parallel`)
}

// clearsEnvironment is true of env -i and exec -c.
func (c Command) clearsEnvironment() bool {
	if len(c.Args) == 0 || !among(c.Args[0].Text, "env genv exec") {
		return false
	}
	opts, rest := parseLeading(fromWords(c.Args[1:]), "u C S P a unset chdir split-string argv0")
	return opts.has("i c ignore-environment") || len(rest) > 0 && rest[0].Text == "-"
}
