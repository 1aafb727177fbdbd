package shell

import (
	"slices"
	"strings"
)

// deletion fills in what c does to files, and reports whether the program is one that can delete a tree.
func (r *reader) deletion(c *Command, name string, args []word) bool {
	r.fileEffects(c, name, args)
	switch name {
	case "rm", "grm":
		r.rm(c, args)
	case "rimraf", "del-cli":
		if opts, paths := parseAnywhere(args, ""); len(paths) > 0 && !opts.has("h help version dry-run") {
			c.deletes(paths)
			for _, file := range paths {
				file.Literal = file.Literal && !strings.Contains(file.Text, "*") // it expands globs itself
				r.effect(c, DeleteTree, file)
			}
		}
	case "rsync":
		opts, paths := parseAnywhere(args, rsyncValued)
		if rsyncDeletes(opts) && len(paths) > 1 && !opts.has("n dry-run") {
			c.deletes(paths[len(paths)-1:])
		}
	case "find", "gfind":
		r.find(c, args)
	default:
		return false
	}
	return true
}

// rsyncDeletes reports whether rsync deletes what the source lacks.
func rsyncDeletes(opts options) bool {
	return slices.ContainsFunc(opts, func(o option) bool { return o.name == "del" || strings.HasPrefix(o.name, "delete") })
}

func (c *Command) deletes(paths []word) {
	c.Deletes, c.Operands = true, toWords(paths)
	if len(paths) == 0 {
		c.Operands = []Word{{Text: "…"}}
	}
}

func (r *reader) rm(c *Command, args []word) {
	opts, paths := parseAnywhere(args, "")
	// BSD rm treats --help after an operand as a file name, so only a leading one counts.
	first, rest := shift(args)
	switch {
	case among(first.Text, "--help --version"):
	case opts.has("r R recursive"):
		c.deletes(paths)
		r.effect(c, DeleteTree, paths...)
	case hidesOptions(args), first.splits && strings.HasPrefix(first.Text, "$") && len(rest) > 0 && rest[0].Literal:
		c.Opaque = "the options of rm, which may make it recursive, are only known once it has started"
		r.effect(c, DeleteTree, paths...)
	default:
		r.effect(c, Delete, paths...)
	}
}

const findValued = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -type -xtype -newer -anewer
	-cnewer -newermt -samefile -user -group -uid -gid -perm -size -mtime -atime -ctime -mmin -amin -cmin -links -inum
	-maxdepth -mindepth -printf -fprint -fprint0 -fls -fprintf -fstype -regextype`

func (r *reader) find(c *Command, args []word) {
	roots, expression := findParts(args)
	all, args := args, expression
	var actions [][]word
	var reached []*Listing
	name := literal("*")
	for i := 0; i < len(args); i++ {
		switch arg := args[i].Text; {
		case arg == "-delete":
			c.deletes(nil)
			r.effect(c, Delete, listingWord(r.findListing(all, i)))
		case among(arg, "-exec -execdir -ok -okdir"):
			from := i
			for i++; i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}"); {
				i++
			}
			actions, reached = append(actions, args[from:i]), append(reached, r.findListing(all, from))
		case among(arg, findValued):
			if i++; arg == "-name" && i < len(args) {
				name = args[i]
			}
		}
	}
	for _, root := range roots {
		if c.Deletes {
			c.Writes = append(c.Writes, r.paths(concat(root, literal("/"), name))...)
		}
	}
	for i, action := range actions {
		match := listingWord(reached[i])
		match.guess = concat(roots[0], literal("/"), name).guess
		r.subshell(func() { r.findAction(action, match) })
	}
}

func (r *reader) findAction(action []word, match word) {
	r.frame.indirect = true
	if strings.HasSuffix(action[0].Text, "dir") {
		r.chdir(unknown("{}"))
	}
	argv := fillArguments(action[1:], "{}", false, match)
	for i := 1; i < len(argv); i++ {
		if argv[i].Text == "{}" {
			argv[i].guess = match.guess
		}
	}
	r.run(argv)
}
