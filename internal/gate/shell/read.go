package shell

import (
	"path"

	"mvdan.cc/sh/v3/syntax"
)

// Read lists the commands of a script. So far it reads plain words only.
func Read(script string, env Env) []Command {
	file, err := parse(script)
	if err != nil {
		return []Command{{Opaque: err.Error()}}
	}
	var out []Command
	syntax.Walk(file, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			c := Command{Dir: env.Dir}
			for _, w := range call.Args {
				from, to := span(w, script)
				c.Args = append(c.Args, Word{script[from:to], w.Lit() != ""})
			}
			c.Args[0].Text = path.Base(c.Args[0].Text)
			switch {
			case !c.Args[0].Literal:
				c.Opaque = "the program is not a plain word"
			case len(c.Args) > 1 && c.Args[0].Text == "git" && c.Args[1].Text == "push":
				c.Push = &Push{Args: c.Args[2:]}
			}
			out = append(out, c)
		}
		return true
	})
	return out
}

// ReadPowerShell holds every script.
func ReadPowerShell(string, Env) []Command { return []Command{{Opaque: "it is PowerShell"}} }
