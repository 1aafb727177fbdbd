package shell

import "cmp"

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
