package shell

import (
	"path/filepath"
	"slices"
)

// surroundings is the part of a setting that only describes commands, and does not change how they are read.
type surroundings struct {
	container string // see [Command.Container]
	box       *box   // set if that container is made for the command
}

// newCommand describes a program that starts at this point of the script.
func (r *reader) newCommand(args []word) Command {
	c := Command{Args: public(args), Dir: r.sc.dir.known(), Env: r.exported(), Host: r.at.host, Container: r.at.container, Via: r.at.via, secrets: r.secrets}
	switch stdin := r.at.stdin; {
	case stdin == nil:
	case stdin.file != "":
		c.StdinFile = filepath.FromSlash(stdin.file)
	default:
		c.Stdin = &stdin.Word
	}
	return c
}

// exported gives [Command.Env].
func (r *reader) exported() (env []string) {
	r.spend(len(r.sc.vars) / 16)
	for name, v := range r.sc.vars {
		switch {
		case name == "" || !v.exported && (r.at.remote || r.env.Getenv(name) == ""): // one that came from the environment stays in it
		case len(v.items) == 1 && v.items[0].Literal:
			env = append(env, name+"="+v.items[0].Text)
		default:
			env = append(env, name)
		}
	}
	slices.Sort(env)
	return env
}
