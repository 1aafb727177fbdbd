package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate/push"
	"assent/gate/shell"
	"assent/internal/secret"
)

const errMoved = advice("Nothing was pushed. The commits or the remote's URL changed while the approval was awaited, so it no longer fits. " +
	"Repeat the push to ask about what it is now.")

// askPush turns the ask for a push command into asks for its effect, one for each URL. It returns none if
// others ask: the remote itself, the hook that saw this push a moment ago, or the shim when git gets to it.
func (g *Gate) askPush(ctx context.Context, j *judgement, c shell.Command, ask Ask) ([]Ask, error) {
	if j.call.reached == nil {
		if later, err := g.askLater(j); later || err != nil {
			return nil, err
		}
	}
	effects, err := g.effects(ctx, j, c)
	if errors.Is(err, push.ErrRejected) {
		return nil, rejected(err)
	} else if err != nil {
		return []Ask{askWithoutCommits(ask, c, err)}, nil
	}
	fixed := j.call.Push != nil || j.call.reached != nil // git will send these commits or none
	var asks []Ask
	for _, effect := range effects {
		if fixed && len(effect.Updates) == 0 || j.call.Push != nil && g.approvedAlready(j, effect) {
			continue
		}
		bound, err := bind(ctx, j, c, effect, ask)
		if err != nil {
			return nil, fmt.Errorf("the commits of this push cannot be read: %w", err)
		}
		if !fixed {
			bound.marker, bound.recheck = effect.Binding(), g.unmoved(j, c, effects)
		}
		asks = append(asks, bound)
	}
	return asks, nil
}

func rejected(err error) error {
	return advice("Nothing was pushed, and nobody was asked: " + shell.MaskText(err.Error()) + ". Fetch, and merge or rebase first.")
}

// effects returns what a push command does to refs that no remote guards for itself.
func (g *Gate) effects(ctx context.Context, j *judgement, c shell.Command) ([]push.Plan, error) {
	switch {
	case j.call.Push != nil:
		return unguarded(ctx, j.host, []push.Push{*j.call.Push}), nil
	case j.call.reached != nil:
		return unguarded(ctx, j.host, j.call.reached.pushes), nil
	}
	pushes, err := push.Resolve(ctx, c, g.cfg.Environ)
	return unguarded(ctx, j.host, pushes), err
}

func unguarded(ctx context.Context, host client.GateRules, pushes []push.Push) (effects []push.Plan) {
	for _, p := range pushes {
		effect := p.Plan(ctx)
		p.Updates = slices.DeleteFunc(slices.Clone(p.Updates), func(u push.Update) bool {
			return !p.AtRemote && guards(host.GuardedRemotes, effect.URL, u.Ref)
		})
		switch {
		case len(p.Updates) == len(effect.Updates):
			effects = append(effects, effect)
		case len(p.Updates) > 0:
			effects = append(effects, p.Plan(ctx))
		}
	}
	return effects
}

func guards(remotes []client.GuardedRemote, url, ref string) bool {
	plain := func(url string) string { return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git") }
	names := func(pattern string) bool {
		return policy.Match(pattern, ref) || policy.Match("refs/heads/"+pattern, ref) || policy.Match("refs/tags/"+pattern, ref)
	}
	return slices.ContainsFunc(remotes, func(r client.GuardedRemote) bool {
		return plain(r.URL) == plain(url) && (len(r.Refs) == 0 || slices.ContainsFunc(r.Refs, names))
	})
}

// askWithoutCommits asks about the command alone. With no remote, branch or force, it goes through every step.
// It leaves no marker, which any other push could use.
func askWithoutCommits(ask Ask, c shell.Command, why error) Ask {
	ask.pushFinding = push.Finding(c.Push)
	ask.Offered["commits"] = "UNKNOWN: " + shell.MaskText(why.Error()) + ". You would approve the command, whatever it pushes."
	return ask
}

func bind(ctx context.Context, j *judgement, c shell.Command, effect push.Plan, ask Ask) (Ask, error) {
	declared, _ := slotsOf(j.host, ask.Action)
	ask.Offered, ask.Binding, ask.pushFinding = j.offered(), effect.Binding(), effect.Finding()
	if len(effect.Updates) == 0 {
		ask.pushFinding = push.Finding(c.Push)
	}
	if j.call.reached != nil {
		ask.Offered[client.SlotScript] = j.call.reached.script
	}
	ask.Offered["remote"], ask.Offered["branch"] = secret.Mask(effect.URL), effect.Branch()
	ask.Offered["force"] = strconv.FormatBool(effect.Destroys() || push.Forces(c.Push))
	if slot, ok := declared["commits"]; ok {
		var err error
		if ask.Offered["commits"], err = effect.Describe(ctx, cmp.Or(slot.MaxLength, 3000)); err != nil {
			return ask, err
		}
	}
	return ask, nil
}

// unmoved returns the check, for after approval, that a command would still do just what it would now.
func (g *Gate) unmoved(j *judgement, c shell.Command, then []push.Plan) func(context.Context) error {
	return func(ctx context.Context) error {
		now, err := g.effects(ctx, j, c)
		if err != nil || !slices.EqualFunc(then, now, func(a, b push.Plan) bool { return a.Binding() == b.Binding() }) {
			return errMoved
		}
		return nil
	}
}

// asCommand lets the rules judge a push that git has worked out as they would the command for it.
func asCommand(ctx context.Context, call Call) (shell.Command, string) {
	effect := call.Push.Plan(ctx)
	words := []string{"git", "push"}
	if effect.Destroys() {
		words = append(words, "--force")
	}
	words = append(words, effect.URL)
	for _, u := range effect.Updates[:min(len(effect.Updates), 10)] {
		words = append(words, fmt.Sprintf("%.10s:%s", u.New, u.Ref))
	}
	if len(effect.Updates) > 10 {
		words = append(words, "…")
	}
	c := shell.Command{Dir: call.Dir, Push: &shell.GitPush{}}
	for _, word := range words {
		c.Args = append(c.Args, shell.Word{Text: word, Literal: true})
	}
	return c, strings.Replace(strings.Join(words, " "), effect.URL, secret.Mask(effect.URL), 1)
}
