package shell

import (
	"path/filepath"
	"slices"
)

// newCommand describes a program that starts at this point of the script.
func (r *reader) newCommand(args []word) Command {
	c := Command{Args: toWords(args), Dir: r.scope.dir.known(), Env: r.exported(), Host: r.frame.host, Container: r.frame.container, Via: r.frame.via, secrets: r.secrets}
	switch stdin := r.frame.stdin; {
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
	r.spend(len(r.scope.vars) / 16)
	for name, v := range r.scope.vars {
		switch {
		case name == "" || !v.exported && (r.frame.remote || r.env.Getenv(name) == ""): // an inherited variable stays exported
		case len(v.items) == 1 && v.items[0].Literal:
			env = append(env, name+"="+v.items[0].Text)
		default:
			env = append(env, name)
		}
	}
	slices.Sort(env)
	return env
}
