package gate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"assent/approval/client"
	"assent/internal/gate/shell"
)

// A judgement is what the rules make of one call.
type judgement struct {
	call Call
	host client.GateRules
	// root is the project's folder.
	root string
	// hits holds each rule that asks or denies, with what it matched.
	hits []hit
	// push is the approval that a pre-push hook needs. Its time is set once the hook has taken a marker for it.
	push pushApproval
}

type hit struct {
	rule   client.Rule
	source string
	deed   deed
}

// A deed is one thing that a call does. Each is judged apart, so that allowing one allows no other.
type deed struct {
	command shell.Command // zero if the call is not to a shell
	path    string        // a file that it writes, or ""
}

func (g *Gate) judge(ctx context.Context, call Call, hostRules func(context.Context) (client.GateRules, error)) (j judgement, err error) {
	if call.Dir, err = filepath.Abs(call.Dir); err != nil {
		return j, err
	}
	j.call, j.root = call, projectRoot(call)
	if j.host, err = hostRules(ctx); err != nil {
		return j, err
	}
	layers, err := g.localLayers(call.Dir, call.Project)
	if err != nil {
		return j, err
	}
	layers = slices.Insert(layers, 0, layer{"the host's policy", j.host.Rules})
	deeds := g.deeds(call)
	if call.Push != nil {
		deeds = make([]deed, 1)
		deeds[0].command, j.call.Script = asCommand(ctx, call)
	}
	for _, d := range deeds {
		for _, l := range layers {
			i := slices.IndexFunc(l.rules, func(rule client.Rule) bool { return g.matches(rule, &j, d) })
			if i >= 0 && !l.rules[i].Allow {
				j.hits = append(j.hits, hit{l.rules[i], l.source, d})
			}
		}
	}
	return j, nil
}

// projectRoot is where the harness was started, or else the repository around the working folder.
func projectRoot(call Call) string {
	if filepath.IsAbs(call.Project) {
		return filepath.Clean(call.Project)
	}
	for dir := range upFrom(call.Dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return call.Dir
}

func (g *Gate) deeds(call Call) []deed {
	var deeds []deed
	for _, command := range g.commands(call) {
		if len(command.Args) > 0 || command.Opaque != "" {
			deeds = append(deeds, deed{command: command})
		}
		for _, path := range call.Writes { // a patch in a heredoc applies wherever the script has gone
			if startsWith(command.Args, []string{"apply_patch"}) {
				deeds = append(deeds, deed{command, g.absolute(cmp.Or(command.Dir, call.Dir), path)})
			}
		}
		for _, pattern := range command.Writes {
			for _, path := range expand(pattern) {
				deeds = append(deeds, deed{command, path})
			}
		}
	}
	for _, path := range call.Writes {
		deeds = append(deeds, deed{path: g.absolute(call.Dir, path)})
	}
	if len(deeds) == 0 {
		return []deed{{}}
	}
	return deeds
}

func (g *Gate) commands(call Call) []shell.Command {
	env := shell.Env{Dir: call.Dir, Home: g.cfg.Home, Getenv: g.cfg.Getenv}
	switch {
	case call.Script == "":
		return nil
	case call.PowerShell:
		return shell.ReadPowerShell(call.Script, env)
	}
	return shell.Read(call.Script, env)
}

func (j *judgement) denial() *client.Rule {
	if i := slices.IndexFunc(j.hits, func(h hit) bool { return h.rule.Ask == "" }); i >= 0 {
		return &j.hits[i].rule
	}
	return nil
}

func (j *judgement) explain() Explanation {
	e := Explanation{Decision: "pass", Rules: []string{}}
	denied := j.denial() != nil
	for _, h := range j.hits {
		if denied && h.rule.Ask != "" || slices.Contains(e.Rules, h.rule.ID) {
			continue
		}
		e.Decision, e.Rules = "ask", append(e.Rules, h.rule.ID)
		effect := "asks for " + h.rule.Ask
		if denied {
			e.Decision, effect = "deny", "says: "+h.rule.Deny
		}
		if why := cmp.Or(h.deed.command.Opaque, h.deed.path); why != "" {
			effect += " (" + why + ")"
		}
		e.Details = append(e.Details, fmt.Sprintf("rule %s in %s %s", h.rule.ID, h.source, effect))
	}
	return e
}
