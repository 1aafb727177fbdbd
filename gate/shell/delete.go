package shell

import (
	"slices"
	"strings"
)

// deletion fills in c if the program is one that can delete a tree.
func (r *reader) deletion(c *Command, name string, args []word) bool {
	switch name {
	case "rm", "grm":
		rm(c, args)
	case "rimraf", "del-cli":
		if opts, paths := anywhere(args, ""); len(paths) > 0 && !opts.has("h help version dry-run") {
			c.deletes(paths)
		}
	case "rsync":
		opts, paths := anywhere(args, rsyncValued)
		prunes := slices.ContainsFunc(opts, func(o option) bool { return o.name == "del" || strings.HasPrefix(o.name, "delete") })
		if prunes && len(paths) > 1 && !opts.has("n dry-run") {
			c.deletes(paths[len(paths)-1:])
		}
	case "find", "gfind":
		r.find(c, args)
	default:
		return false
	}
	return true
}

func (c *Command) deletes(paths []word) {
	c.Deletes, c.Operands = true, public(paths)
	if len(paths) == 0 {
		c.Operands = []Word{{Text: "…"}}
	}
}

func rm(c *Command, args []word) {
	opts, paths := anywhere(args, "")
	// BSD rm takes --help after an operand for a file, so only a leading one counts.
	first, rest := shift(args)
	switch {
	case among(first.Text, "--help --version"):
	case opts.has("r R recursive"):
		c.deletes(paths)
	case hidesOptions(args), first.splits && strings.HasPrefix(first.Text, "$") && len(rest) > 0 && rest[0].Literal:
		c.Opaque = "the options of rm, which may make it recursive, are only known once it has started"
	}
}

const findValued = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -type -xtype -newer -anewer
	-cnewer -newermt -samefile -user -group -uid -gid -perm -size -mtime -atime -ctime -mmin -amin -cmin -links -inum
	-maxdepth -mindepth -printf -fprint -fprint0 -fls -fprintf -fstype -regextype`

func (r *reader) find(c *Command, args []word) {
	var roots []word
	for _, arg := range args {
		if among(arg.Text, "-H -L -P -E") {
			continue
		}
		if isOption(arg) || among(arg.Text, "( !") {
			break
		}
		roots = append(roots, arg)
	}
	if len(roots) == 0 {
		roots = literals(".")
	}
	var actions [][]word
	name := literal("*")
	for i := 0; i < len(args); i++ {
		switch arg := args[i].Text; {
		case arg == "-delete":
			c.deletes(nil)
		case among(arg, "-exec -execdir -ok -okdir"):
			from := i
			for i++; i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}"); {
				i++
			}
			actions = append(actions, args[from:i])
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
	for _, action := range actions {
		r.subshell(func() { r.findAction(action, concat(roots[0], literal("/"), name)) })
	}
}

func (r *reader) findAction(action []word, match word) {
	r.at.indirect = true
	if strings.HasSuffix(action[0].Text, "dir") {
		r.chdir(unknown("{}"))
	}
	argv := supplied(action[1:], "{}", false)
	for i := 1; i < len(argv); i++ {
		if argv[i].Text == "{}" {
			argv[i].guess = match.guess
		}
	}
	r.run(argv)
}
