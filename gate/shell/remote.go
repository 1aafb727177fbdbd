package shell

import "cmp"

// elsewhere leaves this machine, and with it the directory, the variables and the files.
func (r *reader) elsewhere() {
	r.sc, r.at.remote, r.at.box = newScope(Env{}), true, nil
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

// pod reads what kubectl runs in a cluster, which counts as another machine.
func (r *reader) pod(args []word) {
	_, names := anywhere(args, "n c s f namespace container context cluster user kubeconfig server image filename")
	pod, _ := shift(tail(names))
	r.elsewhere()
	r.at.host = cmp.Or(pod.Text, "a pod")
	r.run(afterDashes(args))
}
