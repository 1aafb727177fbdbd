package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate/loss"
	"assent/gate/rule"
	"assent/gate/shell"
)

// A judgement is the result of applying the rules to one call.
type judgement struct {
	call Call
	host client.GateRules
	// root is the project's folder.
	root string
	// hits has each rule that asks or denies, with what it matched.
	hits []hit
	// push is the approval that a pre-push hook needs. Its time is set once the hook has taken a marker for it.
	push pushApproval
}

// A hit is a rule that asks about or denies one thing that a call does.
type hit struct {
	rule.Match
	source   string
	activity activity
	// loss is what the gate found at stake, if it looked.
	loss loss.Loss
}

// An activity is one command of a call, or one file that it writes. Each is judged separately, so that allowing one allows no other.
type activity struct {
	command shell.Command // zero if the call is not to a shell
	path    string        // a file that it writes, or ""
}

// The sources of rules that are not files.
const (
	hostSource = "the host's policy"
	packSource = "the packs"
)

// isPush is true if the approval has to be bound to the commits that are pushed.
func (h hit) isPush() bool {
	return h.activity.command.Push != nil && h.activity.path == "" && h.source != packSource
}

func (g *Gate) judge(ctx context.Context, call Call, hostRules func(context.Context) (client.GateRules, error)) (j judgement, err error) {
	if call.Dir, err = filepath.Abs(call.Dir); err != nil {
		return j, err
	}
	if call.Writes == nil {
		call.Writes = rule.ToolWrites(call.Tool, call.Input)
	}
	j.call, j.root = call, projectRoot(call)
	if j.host, err = hostRules(ctx); err != nil {
		return j, err
	}
	layers, err := g.localLayers(call.Dir, call.Project)
	if err != nil {
		return j, err
	}
	layers = slices.Insert(layers, 0, layer{hostSource, j.host.Rules})
	if call.Push != nil {
		var push operation
		push.command, j.call.Script = asCommand(ctx, call)
		j.hits, err = g.ruleHits(ctx, &j, layers, []*operation{&push})
		return j, err
	}
	judged := j // the work may outlast this call
	j.hits, err = interruptible(ctx, func() ([]hit, error) { return g.hits(ctx, &judged, layers) })
	return j, err
}

// hits lists the losses that the gate found, then the packs' matches, and then those of users' rules.
func (g *Gate) hits(ctx context.Context, j *judgement, layers []layer) ([]hit, error) {
	commands := g.commands(j.call)
	operations, err := g.operations(j.call, commands)
	if err != nil {
		return nil, err
	}
	byRules, err := g.ruleHits(ctx, j, layers, operations)
	if err != nil {
		return nil, err
	}
	return slices.Concat(g.lossHits(ctx, j, layers, commands, operations), g.packHits(ctx, j, operations), byRules), ctx.Err()
}

// ruleHits matches each command against the layers once, however many files it writes. It marks the
// operations that the host allows: the packs come after the host's rules, and before no other layer's.
func (g *Gate) ruleHits(ctx context.Context, j *judgement, layers []layer, operations []*operation) (hits []hit, err error) {
	seen := map[*client.Rule]bool{}
	record := func(l layer, i int, m rule.Match, d activity) (allowed bool) {
		if i == len(l.rules) || l.rules[i].Allow {
			return i < len(l.rules) && l.source == hostSource
		}
		m.Rule = l.rules[i]
		if h := (hit{Match: m, source: l.source, activity: d}); !seen[&l.rules[i]] || h.isPush() {
			seen[&l.rules[i]], hits = true, append(hits, h)
		}
		return false
	}
	for _, op := range operations {
		for _, l := range layers {
			var m rule.Match
			first := firstRule(l.rules, func(r client.Rule) (ok bool) {
				m, ok = g.matchesCommand(ctx, r, j, op)
				return ok
			})
			if !op.onlyWrites() && record(l, first, m, activity{command: op.command}) {
				op.allowed = true
			}
			if first < len(l.rules) && l.source == hostSource && rule.Handles(l.rules[first]) {
				op.asked = l.rules[first].Ask
			}
			writesAllowed := len(op.paths) > 0
			for _, path := range op.paths {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				d := activity{op.command, path}
				writesAllowed = record(l, firstRule(l.rules[:first], func(r client.Rule) bool { return g.matchesWrite(r, j.root, d) }), rule.Match{}, d) && writesAllowed
			}
			op.writesAllowed = op.writesAllowed || writesAllowed
		}
	}
	return hits, nil
}

func (g *Gate) packHits(ctx context.Context, j *judgement, operations []*operation) (hits []hit) {
	on := func(pack string) bool { return j.host.Packs[pack] != "" }
	for _, op := range operations {
		if op.allowed || ctx.Err() != nil {
			continue
		}
		for _, m := range withHint(rule.InPacks(ctx, g.subject(j, op), on), j, op) {
			m.Rule.Ask = j.host.Packs[packOf(m.Rule.ID)]
			// A team that has said whom to ask about a command gets no second card from a pack that it has not routed.
			overruled := op.asked != "" && !strings.EqualFold(op.asked, m.Rule.Ask) && policy.IsDefaultPackAction(m.Rule.Ask)
			if !overruled && (m.Definite || len(op.command.Via) == 0) {
				hits = append(hits, hit{Match: m, source: packSource, activity: activity{command: op.command}})
			}
		}
	}
	return hits
}

func packOf(ruleID string) string {
	pack, _, _ := strings.Cut(ruleID, "/")
	return pack
}

// lossHits looks at the disk and at git. A user's rule can name a kind of loss as its detector.
func (g *Gate) lossHits(ctx context.Context, j *judgement, layers []layer, commands []shell.Command, operations []*operation) (hits []hit) {
	machine := loss.Machine{Home: g.cfg.Home, Project: j.root, Getenv: g.cfg.Getenv, Environ: g.cfg.Environ, AgentNotes: g.agentNotes()}
	byCommand := map[int]*operation{}
	for _, op := range operations {
		byCommand[op.index] = op
	}
	for _, found := range append(loss.Look(ctx, machine, commands), loss.OfWrites(ctx, machine, g.allAbsolute(j.call.Dir, j.call.Writes))...) {
		op := byCommand[found.Command]
		if op == nil || !found.Definite && len(op.command.Via) > 0 {
			continue
		}
		h, allowed := hit{activity: activity{command: op.command}, loss: found}, op.allowed || op.writesAllowed
		for _, l := range layers {
			switch i := firstRule(l.rules, func(r client.Rule) bool { return r.Detect == found.Rule }); {
			case i < len(l.rules) && !l.rules[i].Allow:
				h.Rule, h.source = l.rules[i], l.source
				hits = append(hits, h)
			case i < len(l.rules) && l.source == hostSource:
				allowed = true
			}
		}
		if action := j.host.Packs[packOf(found.Rule)]; action != "" && !allowed {
			h.Rule, _ = policy.PackRule(found.Rule)
			h.Rule.ID, h.Rule.Ask, h.source = found.Rule, action, packSource
			hits = append(hits, h)
		}
	}
	return hits
}

// firstRule returns the index of the first rule that matches, or len(rules).
func firstRule(rules []client.Rule, matches func(client.Rule) bool) int {
	if i := slices.IndexFunc(rules, matches); i >= 0 {
		return i
	}
	return len(rules)
}

// projectRoot is where the agent was started, or else the repository around the working folder.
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
	if i := slices.IndexFunc(j.hits, func(h hit) bool { return h.Rule.Ask == "" }); i >= 0 {
		return &j.hits[i].Rule
	}
	return nil
}

// interruptible returns when work does or as soon as ctx ends, so that a hook obeys SIGTERM even
// in the middle of a huge folder or on a file system that hangs. Abandoned work must
// change nothing that its caller can see.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("the gate has a bug, please report it: %v", cause)
			}
			done <- r
		}()
		r.value, r.err = work()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
