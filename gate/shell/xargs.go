package shell

import (
	"slices"
	"strings"
)

func (r *reader) xargs(args []word) {
	opts, rest := parseLeading(args, "a d E I J L n P R s S arg-file delimiter max-args max-procs max-chars process-slot-var")
	mark := ""
	for _, value := range opts.values("I J i replace") {
		if mark = value.Text; mark == "" {
			mark = "{}"
		}
	}
	input := r.frame.stdin
	for _, file := range opts.values("a arg-file") {
		input = r.contents(file)
	}
	r.frame.stdin = nil
	if len(rest) > 0 {
		r.run(fillArguments(rest, mark, mark == "", r.items(input, mark == "" && !opts.has("0 d null delimiter"))))
	}
}

// fd reads the command that fd runs on what it finds.
func (r *reader) fd(args []word) {
	if i := slices.IndexFunc(args, func(w word) bool { return among(w.Text, "-x -X --exec --exec-batch") }); i >= 0 {
		r.run(fillArguments(args[i+1:], "{}", true, listingWord(r.fdListing(args[:i]))))
	}
}

func (r *reader) parallel(args []word) {
	opts, rest := parseLeading(args, "j P n N L a S I d jobs max-args arg-file sshlogin colsep delimiter joblog results timeout delay halt retries")
	end := slices.IndexFunc(rest, func(w word) bool { return strings.HasPrefix(w.Text, ":::") })
	switch {
	case len(rest) == 0:
		r.shell(nil)
	case end == 0:
		for _, job := range rest[1:] {
			r.shellCode(job)
		}
	default:
		item := r.items(r.frame.stdin, false)
		if opts.has("a arg-file") {
			item = unknown("…")
		}
		var given []word
		if end > 0 {
			if item = unknown("…"); rest[end].Text == ":::" {
				given = slices.DeleteFunc(slices.Clone(rest[end+1:]), func(w word) bool { return w.Text == ":::" })
				item = r.filesWord(given)
			}
			rest = rest[:end]
		}
		r.parallelJob(rest, item, given)
	}
}

// parallelJob reads a job as parallel runs it by default, with its words joined into a script. If a word
// has blanks it is read with its words kept apart as well, as with --quote, since that is what was meant.
func (r *reader) parallelJob(words []word, item word, given []word) {
	job := join(words, " ")
	marks := strings.NewReplacer("{}", `"$ITEM"`, "{1}", `"$ITEM"`, "{2}", `"$ITEM"`, "{.}", `"$PART"`, "{/}", `"$PART"`, "{//}", `"$PART"`, "{/.}", `"$PART"`)
	if marks.Replace(job.Text) == job.Text {
		job = concat(job, literal(" {}"))
	}
	// parallel quotes what it fills in, so an item is never code.
	job.Text, job.guess, item.Text = marks.Replace(job.Text), marks.Replace(job.guess), "$ITEM"
	r.subshell(func() {
		r.newShell()
		r.scope.set("ITEM", item)
		r.code(job)
	})
	if !slices.ContainsFunc(words[1:], func(w word) bool { return strings.Contains(w.Text, " ") }) {
		return
	}
	if len(given) == 0 || len(given) > maxUnrolled || !join(given, "").Literal {
		r.run(fillArguments(words, "{}", true, item))
		return
	}
	for _, item := range given {
		argv := slices.Clone(words)
		for i, w := range argv {
			argv[i].Text, argv[i].guess = strings.ReplaceAll(w.Text, "{}", item.Text), strings.ReplaceAll(w.guess, "{}", item.Text)
		}
		r.run(argv)
	}
}

// fillArguments returns args with item in place of each mark, as xargs -I does. With no mark and appends set, it adds item
// at the end.
func fillArguments(args []word, mark string, appends bool, item word) []word {
	args = slices.Clone(args)
	for i, arg := range args {
		if mark != "" && strings.Contains(arg.Text, mark) {
			args[i].Literal, args[i].guess, appends = false, strings.ReplaceAll(arg.guess, mark, placeholder), false
			if args[i].relative = item.listing.isRelative(); arg.Text == mark {
				args[i].listing = item.listing
			}
		}
	}
	if appends && len(args) > 0 {
		item.splits = true
		args = append(args, item)
	}
	return args
}
