package shell

import (
	"path"
	"slices"
	"strings"
)

// A ChangeKind is a way to change a file.
type ChangeKind int

// The kinds of change. Copy, Move, Link and Extract have sources.
const (
	Delete     ChangeKind = iota + 1 // a file, but not a folder
	DeleteTree                       // a file, or a folder with all that is in it
	Shred                            // a file's contents, so that no tool can recover them
	Overwrite                        // a file's contents, whether or not it exists
	Truncate                         // the contents of a file that is expected to exist
	Edit                             // part of a file that is expected to exist
	Append
	Make // a new folder or an empty file, leaving one that exists as it is
	Copy
	Move
	Link
	Extract // archives, into a folder
)

// A FileChange is one change that a command makes to files.
type FileChange struct {
	Action  ChangeKind
	Target  Target
	Sources []Target
	// Onto is set if the target is replaced even when it is a folder (cp -T), and Into if it must be a folder.
	Onto, Into bool
	// Keeps is set if a file that would be replaced is left alone or backed up.
	Keeps bool
}

// OwnTemp begins the made-up path of each file or folder that the script gets from mktemp.
const OwnTemp = "/(mktemp)"

// UnsetTemp replaces $TMPDIR in a path if this process has no such variable. The agent's shell may still have it.
const UnsetTemp = "/(TMPDIR)"

// A Target is the file or files that one word names.
type Target struct {
	// Text is the word as it is shown to a person.
	Text string
	// Path has forward slashes. It is not cleaned, since ".." and a trailing slash change meaning after a symbolic
	// link. It is absolute unless its start is unknown.
	Path string
	// Pattern is set if Path is a glob. Computed is set if it is only a guess, with "*" for each unknown part.
	Pattern, Computed bool
	// Listing is set, instead of Path, if another program supplies the names.
	Listing *Listing
	// Host is the remote machine or long-lived container that Path is on, or "".
	Host string
	// Needs is a folder that the script enters without checking that cd succeeded. If it is missing, Path is wrong.
	Needs string
}

// effect records an action on each of some files.
func (r *reader) effect(c *Command, action ChangeKind, files ...word) {
	for _, t := range r.targets(files...) {
		c.Effects = append(c.Effects, FileChange{Action: action, Target: t})
	}
}

// transfer records an effect that has sources.
func (r *reader) transfer(c *Command, e FileChange, to word, from []word) {
	e.Sources = r.targets(from...)
	for _, e.Target = range r.targets(to) {
		c.Effects = append(c.Effects, e)
	}
}

// targets leaves out words that name no file, and the files of a throw-away container.
func (r *reader) targets(files ...word) (targets []Target) {
	for _, file := range files {
		if file.Text == "" || file.Text == "-" || file.pipe {
			continue
		}
		if t, lasting := r.place(r.target(file)); lasting {
			targets = append(targets, t)
		}
	}
	return targets
}

func (r *reader) target(w word) Target {
	dir := r.scope.dir
	if l := w.listing; l != nil && (l.dir == "" || l.dir == dir.guess) {
		return Target{Text: w.Text, Listing: l}
	}
	t := Target{Text: w.Text, Path: w.guess, Computed: w.assumed || w.listing != nil}
	if drive := len(t.Path) > 1 && t.Path[1] == ':' && (len(t.Path) == 2 || t.Path[2] == '/'); drive && !absolute(t.Path) {
		t.Path = "/" + t.Path
	}
	if !absolute(t.Path) && (w.relative || !strings.HasPrefix(t.Path, placeholder)) {
		t.Path, t.Computed = dir.guess+"/"+t.Path, t.Computed || dir.assumed
		if dir.unchecked {
			t.Needs = dir.guess
		}
	}
	r.spend(len(t.Path) / 64)
	t.Computed = t.Computed || strings.Contains(t.Path, placeholder) || r.frame.guessing && strings.Contains(t.Path, "{}")
	t.Path = strings.ReplaceAll(t.Path, placeholder, "*")
	t.Pattern = t.Computed || !w.Literal && strings.ContainsAny(w.guess, "*?[")
	return t
}

// place records which machine or container a target is on. lasting is false if it disappears with its container.
func (r *reader) place(t Target) (_ Target, lasting bool) {
	switch box := r.frame.tempContainer; {
	case !r.frame.remote, t.Listing != nil:
		return t, t.Listing == nil || len(t.Listing.Roots) > 0
	case box == nil:
		t.Host = r.frame.host
		if t.Host == "" {
			t.Host = r.frame.container
		}
		return t, true
	default:
		return box.place(t)
	}
}

// hostPath splits host:path as scp and rsync do. One letter before the colon is a Windows drive, not a host.
func hostPath(w word) (host, file string, ok bool) {
	host, file, ok = strings.Cut(w.Text, ":")
	return host, file, ok && len(host) > 1 && !strings.ContainsAny(host, "/({")
}

// fileEffects fills in what a program other than git does to files.
func (r *reader) fileEffects(c *Command, name string, args []word) {
	if first, _ := shift(args); among(first.Text, "--help --version") {
		return
	}
	switch name {
	case "cp", "gcp", "mv", "gmv", "ln", "gln", "install", "ditto":
		r.copies(c, strings.TrimPrefix(name, "g"), args)
	case "rsync", "scp":
		r.syncs(c, name, args)
	case "tar", "gtar", "bsdtar":
		r.tar(c, args)
	case "unzip":
		if opts, files := parseAnywhere(args, "d P x"); opts.has("o") && len(files) > 0 {
			r.transfer(c, FileChange{Action: Extract}, lastOr(opts.values("d"), "."), files[:1])
		}
	case "dd":
		action := Overwrite
		if slices.ContainsFunc(args, func(w word) bool { return w.Text == "if=/dev/zero" || strings.HasSuffix(w.Text, "random") }) {
			action = Truncate
		}
		r.effect(c, action, written(name, args)...)
	case "git-filter-repo", "bfg":
		c.Git = r.gitCommand(gitCall{sub: literal("filter-repo"), args: args})
	default:
		r.writes(c, name, args)
	}
}

func lastOr(words []word, otherwise string) word {
	if len(words) == 0 {
		return literal(otherwise)
	}
	return words[len(words)-1]
}

func (r *reader) writes(c *Command, name string, args []word) {
	w, ok := writerOf(name)
	if !ok {
		return
	}
	opts, files := w.files(name, args)
	action := w.does
	switch backup := func(w word) bool { return strings.HasPrefix(w.Text, "-i.") || strings.HasPrefix(w.Text, "--in-place=") }; {
	case among(name, "tee sponge") && opts.has("a append"),
		name == "truncate" && strings.HasPrefix(lastOr(opts.values("s size"), "").Text, "+"),
		action == Edit && slices.ContainsFunc(args, backup):
		action = Append
	case among(name, "sed gsed") && len(files) > 0 && slices.ContainsFunc(args, func(w word) bool { return w.Text == "" }) && !opts.has(w.script):
		files = files[1:] // BSD's -i takes '' as its value, so the first operand was the script
	}
	if action != 0 {
		r.effect(c, action, files...)
	}
	r.effect(c, Overwrite, opts.values(w.outputs)...)
}

func (r *reader) copies(c *Command, name string, args []word) {
	opts, sources := parseAnywhere(args, copyValued)
	if name == "install" && opts.has("d directory") {
		r.effect(c, Make, sources...)
		return
	}
	e := FileChange{Action: Copy, Onto: opts.has("T no-target-directory") || name == "ditto", Keeps: opts.has("b backup") || opts.has("n no-clobber") && !opts.has("f force")}
	switch {
	case name == "mv":
		e.Action = Move
	case name == "ln":
		e.Action, e.Keeps, e.Onto = Link, !opts.has("f force") || opts.has("b backup"), e.Onto || opts.has("n h no-dereference")
	case name == "cp" && opts.has("s l symbolic-link link"):
		e.Action = Link
	}
	to := literal(".")
	switch dirs, n := opts.values("t target-directory"), len(sources)-1; {
	case len(dirs) > 0:
		to, e.Into = dirs[0], true
	case n > 0:
		to, sources, e.Into = sources[n], sources[:n], n > 1
	case name != "ln":
		return
	}
	r.transfer(c, e, to, sources)
}

func (r *reader) syncs(c *Command, name string, args []word) {
	valued := rsyncValued
	if name == "scp" {
		valued = scpValued
	}
	opts, sources := parseAnywhere(args, valued)
	if len(sources) < 2 || opts.has("n dry-run list-only") {
		return
	}
	to, sources := sources[len(sources)-1], slices.Clone(sources[:len(sources)-1])
	for i, source := range sources {
		if name == "rsync" && strings.HasSuffix(source.guess, "/") {
			sources[i] = concat(source, literal("."))
		}
	}
	keeps := opts.has("b backup ignore-existing")
	if host, file, ok := hostPath(to); ok {
		if rsyncDeletes(opts) && !keeps {
			c.Effects = append(c.Effects, FileChange{Action: DeleteTree, Target: Target{Text: to.Text, Path: file, Host: host}})
		}
		return
	}
	e := FileChange{Action: Copy, Keeps: keeps, Into: len(sources) > 1}
	if opts.has("remove-source-files") {
		e.Action = Move
	}
	for _, source := range sources {
		if rsyncDeletes(opts) && !keeps {
			r.effect(c, DeleteTree, concat(to, literal("/"+path.Base(source.guess))))
		}
	}
	r.transfer(c, e, to, sources)
}

func (r *reader) tar(c *Command, args []word) {
	opts, files := tarOptions(args)
	archive, dir := opts.values("f file"), lastOr(opts.values("C directory"), ".")
	switch {
	case opts.has("x extract get") && !opts.has("O to-stdout"):
		r.transfer(c, FileChange{Action: Extract, Keeps: opts.has("k keep-old-files skip-old-files")}, dir, archive)
	case opts.has("c create"):
		r.effect(c, Overwrite, archive...)
	}
	if opts.has("remove-files") {
		for _, file := range files {
			if !absolute(file.guess) {
				file = concat(dir, literal("/"), file)
			}
			r.effect(c, DeleteTree, file)
		}
	}
}
