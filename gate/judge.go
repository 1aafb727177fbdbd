package gate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"assent/approval/client"
	"assent/gate/shell"
)

// A judgement is what the rules make of one call.
type judgement struct {
	call Call
	host client.GateRules
	// root is the project's folder.
	root string
	// hits holds each rule that asks or denies, with the first thing that it matched, and with each push.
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

func (d deed) isPush() bool { return d.command.Push != nil && d.path == "" }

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
	if call.Push != nil {
		var push operation
		push.command, j.call.Script = asCommand(ctx, call)
		j.hits, err = g.hits(ctx, j.call, j.root, layers, []operation{push})
		return j, err
	}
	root := j.root
	j.hits, err = interruptible(ctx, func() ([]hit, error) {
		operations, err := g.operations(call)
		if err != nil {
			return nil, err
		}
		return g.hits(ctx, call, root, layers, operations)
	})
	return j, err
}

// hits matches each command against the rules once, however many files it writes.
func (g *Gate) hits(ctx context.Context, call Call, root string, layers []layer, operations []operation) (hits []hit, err error) {
	seen := map[*client.Rule]bool{}
	record := func(l layer, i int, d deed) {
		if i < len(l.rules) && !l.rules[i].Allow && (!seen[&l.rules[i]] || d.isPush()) {
			seen[&l.rules[i]] = true
			hits = append(hits, hit{l.rules[i], l.source, d})
		}
	}
	for _, op := range operations {
		for _, l := range layers {
			first := firstRule(l.rules, func(rule client.Rule) bool { return matchesCommand(rule, call, root, op.command) })
			if !op.onlyWrites() {
				record(l, first, deed{command: op.command})
			}
			for _, path := range op.paths {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				d := deed{op.command, path}
				record(l, firstRule(l.rules[:first], func(rule client.Rule) bool { return g.matchesWrite(rule, root, d) }), d)
			}
		}
	}
	return hits, nil
}

// firstRule returns the index of the first rule that matches, or len(rules).
func firstRule(rules []client.Rule, matches func(client.Rule) bool) int {
	if i := slices.IndexFunc(rules, matches); i >= 0 {
		return i
	}
	return len(rules)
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
