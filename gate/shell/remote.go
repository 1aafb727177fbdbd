package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// leaveMachine enters another machine or a container, where the folder, variables and files are unknown.
func (r *reader) leaveMachine() {
	r.scope, r.frame.remote, r.frame.tempContainer = newScope(Env{}), true, nil
}

func (r *reader) ssh(args []word) {
	const valued = "B b c D E e F I i J L l m O o p Q R S W w"
	_, rest := parseLeading(args, valued)
	host, rest := shift(rest)
	_, rest = parseLeading(rest, valued)
	r.leaveMachine()
	r.frame.host = host.Text
	if len(rest) == 0 {
		r.shell(nil)
		return
	}
	r.shellCode(rest...)
}

// pod reads what kubectl runs in a cluster, which counts as another machine.
func (r *reader) pod(args []word) {
	_, names := parseAnywhere(args, "n c s f namespace container context cluster user kubeconfig server image filename")
	pod, _ := shift(tail(names))
	r.leaveMachine()
	r.frame.host = cmp.Or(pod.Text, "a pod")
	r.run(afterDashes(args))
}

// A tempContainer is a container that is created for one command. Only changes to its mounts outlast it.
type tempContainer struct{ mounts []mount }

type mount struct {
	at   string
	from Target
}

func (r *reader) container(args []word) {
	const global = "H c f p l host context config file project-name profile env-file log-level project-directory"
	own, rest := parseLeading(args, global)
	verb, rest := shift(rest)
	composed := verb.Text == "compose" || r.found[len(r.found)-1].Args[0].Text == "docker-compose"
	if among(verb.Text, "compose container") {
		_, rest = parseLeading(rest, global)
		verb, rest = shift(rest)
	}
	if !among(verb.Text, "exec run") {
		return
	}
	opts, rest := parseLeading(rest, `e u w v p h l m env env-file user workdir volume publish name network net mount entrypoint
		platform hostname label memory cpus gpus add-host cap-add cap-drop device pull restart shm-size security-opt tmpfs
		ulimit volumes-from index dns ipc pid`)
	name, rest := shift(rest)
	var made *tempContainer
	if verb.Text == "run" && !composed && !slices.ContainsFunc(opts, func(o option) bool { return o.name == "volumes-from" }) {
		made = r.newTempContainer(opts, lastOr(own.values("H host context"), "").Text)
	}
	r.leaveMachine()
	r.frame.container, r.frame.tempContainer = name.Text, made
	if dir := lastOr(opts.values("w workdir"), ""); dir.Literal && path.IsAbs(dir.Text) {
		r.scope.dir = &word{Word: Word{Text: "$PWD"}, guess: dir.Text}
	}
	for _, variable := range opts.values("e env") {
		r.exports([]word{variable})
	}
	r.run(slices.Concat(opts.values("entrypoint"), rest))
}

// newTempContainer reads the mounts of a container that runs on a host, which is "" for this machine.
func (r *reader) newTempContainer(opts options, host string) *tempContainer {
	b := &tempContainer{}
	for _, o := range opts {
		from, at, readOnly := mountOf(o)
		if at == "" || readOnly {
			continue
		}
		t := Target{Path: "/", Host: "the volume " + from.Text}
		if !from.Literal || strings.ContainsAny(from.Text, "/.") {
			var lasting bool
			if t, lasting = r.place(r.target(from)); !lasting {
				continue
			}
		}
		if host != "" {
			t.Host = host
		}
		b.mounts = append(b.mounts, mount{path.Clean(at), t})
	}
	slices.SortStableFunc(b.mounts, func(a, b mount) int { return len(b.at) - len(a.at) })
	return b
}

// mountOf reads -v FROM:AT:MODE and --mount source=FROM,target=AT. For any other option, at is "".
func mountOf(o option) (from word, at string, readOnly bool) {
	from = o.value
	switch o.name {
	case "v", "volume":
		parts := strings.Split(o.value.guess, ":")
		if len(parts) < 2 && !o.value.Literal { // it may be mounted anywhere
			return unknown(o.value.Text), "/", false
		} else if len(parts) < 2 {
			return from, "", false
		}
		from.guess, at, readOnly = parts[0], parts[1], len(parts) > 2 && slices.Contains(strings.Split(parts[2], ","), "ro")
	case "mount":
		from.guess = ""
		for field := range strings.SplitSeq(o.value.guess, ",") {
			switch key, value, _ := strings.Cut(field, "="); {
			case among(key, "source src"):
				from.guess = value
			case among(key, "target destination dst"):
				at = value
			case among(key, "readonly ro"):
				readOnly = !among(value, "false 0")
			}
		}
	}
	if from.Text = strings.ReplaceAll(from.guess, placeholder, "…"); from.Text == "" {
		at = ""
	}
	return from, at, readOnly
}

// place translates a path in the container to the path outside it. lasting is false if no mount covers it.
func (b *tempContainer) place(t Target) (_ Target, lasting bool) {
	clean := path.Clean(t.Path)
	for _, m := range b.mounts {
		if rest, ok := strings.CutPrefix(clean+"/", strings.TrimSuffix(m.at, "/")+"/"); ok {
			t.Path, t.Host, t.Computed = m.from.Path+strings.TrimSuffix("/"+rest, "/"), m.from.Host, t.Computed || m.from.Computed
			t.Pattern, t.Needs = t.Pattern || t.Computed, ""
			return t, true
		}
	}
	fixed := clean + "/"
	if i := strings.IndexAny(clean, "*?["); i >= 0 {
		fixed = clean[:i]
	}
	for _, m := range b.mounts {
		if strings.HasPrefix(m.at, path.Clean(fixed)) { // the path is a parent of the mount
			return Target{Text: t.Text, Path: "*", Pattern: true, Computed: true}, true
		}
	}
	return t, !path.IsAbs(clean) && len(b.mounts) > 0
}
