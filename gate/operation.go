package gate

import (
	"cmp"
	"fmt"

	"assent/gate/rule"

	"assent/gate/shell"
)

// maxWrites is more than a script of the largest size can spell out, but patterns and patches multiply.
const maxWrites = 500_000

const errTooManyWrites = advice("Nothing ran. This call writes more than 500,000 paths, which is more than Assent checks. Do the work in smaller calls.")

// An operation is one command with the files that it writes. The command is zero for a tool that is not a shell.
type operation struct {
	command shell.Command
	index   int // into the call's commands, or -1
	earlier []shell.Command
	paths   []string
	// allowed is set if one of the host's rules allows the command, and writesAllowed if they allow all its files.
	allowed, writesAllowed bool
	// asked is the action that the host's own rule for this very command or tool asks for, if any.
	asked string
}

// onlyWrites is true of a redirection, and of a tool that edits files.
func (op operation) onlyWrites() bool {
	return len(op.command.Args) == 0 && op.command.Opaque == "" && len(op.paths) > 0
}

// operations returns all that a call does, which is at least one operation.
func (g *Gate) operations(call Call, commands []shell.Command) ([]*operation, error) {
	var operations []*operation
	writes, patched := 0, map[string]bool{}
	for index, command := range commands {
		op := &operation{command: command, index: index, earlier: commands[:index]}
		if rule.StartsWith(command.Args, []string{"apply_patch"}) { // a patch in a heredoc applies wherever the script has gone
			if same := fmt.Sprint(command.Dir, command.Args); !patched[same] {
				patched[same], op.paths = true, g.allAbsolute(cmp.Or(command.Dir, call.Dir), call.Writes)
			}
		}
		for i := 0; i < len(command.Writes) && writes+len(op.paths) <= maxWrites; i++ {
			op.paths = append(op.paths, expand(command.Writes[i])...)
		}
		if writes += len(op.paths); writes > maxWrites {
			return nil, errTooManyWrites
		}
		if len(command.Args) > 0 || command.Opaque != "" || len(op.paths) > 0 {
			operations = append(operations, op)
		}
	}
	if len(call.Writes) > 0 || len(operations) == 0 || call.Script == "" {
		operations = append(operations, &operation{index: -1, paths: g.allAbsolute(call.Dir, call.Writes)})
	}
	return operations, nil
}

func (g *Gate) allAbsolute(dir string, paths []string) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = g.absolute(dir, path)
	}
	return all
}

func (g *Gate) commands(call Call) []shell.Command {
	env := shell.Env{Dir: call.Dir, Home: g.cfg.Home, Getenv: g.cfg.Getenv}
	switch {
	case call.Script == "":
		return toolCommands(call, env)
	case call.PowerShell:
		return shell.ReadPowerShell(call.Script, env)
	}
	return shell.Read(call.Script, env)
}

// toolCommands reads a shell script in an MCP tool's input. The server may run it anywhere, so the commits of a push are unknown.
func toolCommands(call Call, env shell.Env) []shell.Command {
	script := rule.ToolScript(call.Tool, call.Input)
	if script == "" {
		return nil
	}
	commands := shell.Read(script, env)
	for _, c := range commands {
		if c.Push != nil {
			*c.Push = shell.GitPush{Git: c.Push.Git, Args: c.Push.Args}
		}
	}
	return commands
}
