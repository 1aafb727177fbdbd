package shell

import "slices"

// A wrapperSyntax describes the arguments of a program, such as sudo, that runs another.
type wrapperSyntax struct {
	names    string
	valued   string // options that take a value
	operands int    // operands before the command
	noop     string // options with which it runs nothing
	chdir    string // options that name the directory
	script   string // options whose value is a script
	direct   bool   // the command runs once, as this user, in this environment
	packages bool   // the command is named by its package, perhaps with a version
	dashes   bool   // the command follows "--", if that is there
}

var wrappers = []wrapperSyntax{
	{names: "nohup setsid exec noglob nocorrect busybox toybox unbuffer chronic winpty", valued: "a", direct: true},
	{names: "timeout gtimeout", valued: "k s kill-after signal", operands: 1, direct: true},
	{names: "nice", valued: "n adjustment", direct: true},
	{names: "ionice", valued: "c n class classdata", noop: "p P u", direct: true},
	{names: "time gtime", valued: "f o format output", direct: true},
	{names: "stdbuf gstdbuf", valued: "i o e input output error", direct: true},
	{names: "caffeinate", valued: "t w", direct: true},
	{names: "taskset chrt", operands: 1, noop: "p", direct: true},
	{names: "sudo", valued: "u g h p C D R r t T U user group host prompt close-from chdir chroot role type command-timeout other-user", noop: "l v e V list validate edit", chdir: "D chdir"},
	{names: "doas pkexec run0", valued: "u C user"},
	{names: "gosu su-exec chroot", operands: 1},
	{names: "flock", valued: "w E c timeout wait conflict-exit-code command", operands: 1, script: "c command"},
	{names: "strace ltrace", valued: "e o p s u E P a b I O S X"},
	{names: "sshpass", valued: "p f d P"},
	{names: "xvfb-run", valued: "n s f e p w server-args server-num"},
	{names: "fakeroot proxychains proxychains4 torsocks unshare setpriv systemd-run ssh-agent valgrind"},
	{names: "entr", noop: "h"},
	{names: "wsl", valued: "d u distribution user cd", chdir: "cd"},
	{names: "npx bunx pnpx pnx", valued: "p c w package call workspace prefix registry cache", script: "c call", packages: true},
	{names: "uvx", valued: uvValued, chdir: "directory", packages: true},
	{names: "shx corepack firejail catchsegv eatmydata"},
	{names: "nsenter", valued: "t S G target setuid setgid"},
	{names: "sandbox-exec", valued: "f n p D"},
	{names: "screen", valued: "S c e h p t T", noop: "r R x X Q ls list wipe"},
	{names: "envchain envdir setuidgid", operands: 1},
	{names: "dotenv", valued: "e f c v p file", dashes: true},
	{names: "env-cmd", valued: "f e r file environments rc-file"},
	{names: "retry", valued: "t d u w times delay until while", dashes: true},
	{names: "watchexec", valued: "w e i f d s watch exts ignore filter debounce signal shell", dashes: true},
}

func (r *reader) wrapper(name string, args []word) bool {
	i := slices.IndexFunc(wrappers, func(w wrapperSyntax) bool { return among(name, w.names) })
	if i >= 0 {
		r.unwrap(wrappers[i], args)
	}
	return i >= 0
}

func (r *reader) unwrap(w wrapperSyntax, args []word) {
	opts, rest := parseLeading(args, w.valued)
	if opts.has(w.noop + " help version") {
		return
	}
	r.frame.indirect = r.frame.indirect || !w.direct
	if command := afterDashes(args); w.dashes && len(command) > 0 {
		rest = command
	} else if w.operands > 0 {
		var more options
		more, rest = parseLeading(rest[min(w.operands, len(rest)):], w.valued)
		opts = append(opts, more...)
	}
	for _, dir := range opts.values(w.chdir) {
		r.chdir(dir)
	}
	for _, script := range opts.values(w.script) {
		r.shellCode(script)
	}
	switch {
	case among(w.names, "sudo") && opts.has("s i shell login") && len(r.exports(rest)) == 0:
		r.shell(nil)
	case len(rest) > 0 && w.packages:
		r.run(slices.Concat([]word{programOfPackage(rest[0])}, withoutDashes(rest[1:])))
	default:
		r.run(r.exports(rest))
	}
}

// exports applies leading VAR=value words, and returns the rest.
func (r *reader) exports(args []word) []word {
	for ; len(args) > 0; args = args[1:] {
		name, value, ok := args[0].cut()
		if !ok {
			break
		}
		r.scope.export(name, value)
	}
	return args
}
