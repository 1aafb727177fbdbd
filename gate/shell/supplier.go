package shell

import (
	"slices"
	"strings"
)

func (r *reader) xargs(args []word) {
	opts, rest := leading(args, "a d E I J L n P R s S arg-file delimiter max-args max-procs max-chars process-slot-var")
	mark := ""
	for _, value := range opts.values("I J i replace") {
		if mark = value.Text; mark == "" {
			mark = "{}"
		}
	}
	r.at.stdin = nil
	if len(rest) > 0 {
		r.run(supplied(rest, mark, mark == ""))
	}
}

func (r *reader) parallel(args []word) {
	_, rest := leading(args, "j P n N L a S I d jobs max-args arg-file sshlogin colsep delimiter joblog results timeout delay halt retries")
	end := slices.IndexFunc(rest, func(w word) bool { return strings.HasPrefix(w.Text, ":::") })
	switch {
	case len(rest) == 0:
		r.shell(nil)
	case end == 0:
		for _, job := range rest[1:] {
			r.shellCode(job)
		}
	default:
		if end > 0 {
			rest = rest[:end]
		}
		// parallel quotes what it fills in, so an item is never code.
		job := join(rest, " ")
		if !strings.Contains(job.Text, "{}") {
			job = concat(job, literal(" {}"))
		}
		job.Text = strings.ReplaceAll(job.Text, "{}", `"$ITEM"`)
		r.shellCode(job)
	}
}

// supplied marks the arguments that another program fills in: each that holds mark, or else one more.
func supplied(args []word, mark string, appends bool) []word {
	args = slices.Clone(args)
	for i, arg := range args {
		if mark != "" && strings.Contains(arg.Text, mark) {
			args[i].Literal, args[i].guess, appends = false, strings.ReplaceAll(arg.guess, mark, hole), false
		}
	}
	if appends && len(args) > 0 {
		more := unknown("…")
		more.splits = true
		args = append(args, more)
	}
	return args
}
