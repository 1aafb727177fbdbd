package shell

import (
	"cmp"
	"slices"
)

// elsewhere leaves this machine, and with it the directory, the variables and the files.
func (r *reader) elsewhere() {
	r.sc, r.at.remote = newScope(Env{}), true
}

func (r *reader) ssh(args []word) {
	const valued = "B b c D E e F I i J L l m O o p Q R S W w"
	_, rest := leading(args, valued)
	host, rest := shift(rest)
	_, rest = leading(rest, valued)
	r.elsewhere()
	r.at.host = host.Text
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
	name, rest := shift(rest)
	r.elsewhere()
	r.at.container = name.Text
	for _, variable := range opts.values("e env") {
		r.exports([]word{variable})
	}
	r.run(slices.Concat(opts.values("entrypoint"), rest))
}

// pod reads what kubectl runs in a cluster, which counts as another machine.
func (r *reader) pod(args []word) {
	_, names := anywhere(args, "n c s f namespace container context cluster user kubeconfig server image filename")
	pod, _ := shift(tail(names))
	r.elsewhere()
	r.at.host = cmp.Or(pod.Text, "a pod")
	r.run(afterDashes(args))
}
