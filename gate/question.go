package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"assent/approval/client"
	"assent/gate/shell"
	"assent/internal/visible"
)

// unnamedAgent is what a card calls an agent that has not said which it is. Leaving the slot
// empty would show its default, which may be another agent's name.
const unnamedAgent = "An agent"

// asks returns the approvals that a call needs: one for each set of people who are asked.
func (g *Gate) asks(ctx context.Context, j *judgement) (asks []Ask, err error) {
	if len(j.hits) == 0 {
		return nil, nil
	}
	common, err := interruptible(ctx, func() (Ask, error) { return j.ask(), nil })
	if err != nil {
		return nil, err
	}
	for _, h := range j.hits {
		needed := []Ask{common.about(h, j.call)}
		if h.isPush() {
			if needed, err = g.askPush(ctx, j, h.activity.command, needed[0]); err != nil {
				return nil, err
			}
		}
		asks = append(asks, needed...)
	}
	asks = merge(j.host, asks)
	for i := range asks {
		asks[i] = g.finish(j, asks[i], i == 0)
	}
	return asks, nil
}

// finish binds an ask to what the gate found as well as to the call. One ask of each call also judges it again after the approval.
func (g *Gate) finish(j *judgement, ask Ask, looksAgain bool) Ask {
	if takesFindings(j.host, ask.Action) {
		ask = g.describe(j, ask)
	}
	if keys := j.atStake(); len(keys) > 0 {
		ask.Binding = "sha256:" + hash(append(keys, ask.Binding)...)
	}
	ask.Binding = g.keyed(ask.Binding)
	if own := ask.recheck; looksAgain && j.call.Push == nil {
		nothingMore := g.nothingMore(j)
		ask.recheck = func(ctx context.Context) error {
			if own != nil {
				if err := own(ctx); err != nil {
					return err
				}
			}
			return nothingMore(ctx)
		}
	}
	return ask
}

// ask returns what all the asks of a call have in common.
func (j *judgement) ask() Ask {
	c := j.call
	return Ask{
		Session: c.Session, Typed: c.Typed, Offered: j.offered(), Binding: j.binding(), OnStep: c.onStep, refusesBreakGlass: c.RefuseBreakGlass,
		requester: c.Requester, waitUntil: c.WaitUntil, progress: c.Progress, awaitsLock: c.Push != nil && c.Push.AtRemote,
	}
}

func (a Ask) about(h hit, call Call) Ask {
	a.Action, a.Slots, a.Offered, a.hits = h.Rule.Ask, client.Slots{}, maps.Clone(a.Offered), []hit{h}
	for name, template := range h.Rule.Slots {
		if h.source == packSource { // a pack cannot know which slots a team's action has
			a.Offered[name] = template
		} else {
			a.Slots[name] = fillIn(template, call.Input)
		}
	}
	return a
}

func (a Ask) same(b Ask) bool {
	return strings.EqualFold(a.Action, b.Action) && a.Binding == b.Binding && maps.Equal(a.Slots, b.Slots) && a.Offered["action"] == b.Offered["action"]
}

// binding covers the call as it will run, unmasked. Of a shell tool's input it covers only the
// script, because a model rewords the description when it repeats a call.
func (j *judgement) binding() string {
	c := j.call
	if c.Script != "" {
		return "sha256:" + hash(c.Tool, c.Dir, c.Script)
	}
	if c.Proxied != nil {
		return "sha256:" + hash(c.Tool, c.Dir, indented(c.Input), c.Proxied.Address)
	}
	return "sha256:" + hash(c.Tool, c.Dir, indented(c.Input), c.Slash, c.Arguments)
}

// offered returns what the gate knows of a call, under the slot names that an action may declare.
func (j *judgement) offered() client.Slots {
	c := j.call
	slots := client.Slots{
		"agent": cmp.Or(c.Agent, unnamedAgent), "project": filepath.Base(j.root),
		"tool": cmp.Or(c.Tool, "prompt"), "started_by": "agent",
	}
	if c.Typed {
		slots["started_by"] = "person"
	}
	switch {
	case c.Push != nil:
		slots["agent"], slots["tool"], slots["target"] = cmp.Or(c.Agent, "git"), cmp.Or(c.Tool, "git"), shell.MaskText(c.Script)
	case c.Script != "":
		slots["target"] = shell.Mask(c.Script)
	case c.Slash != "" || len(c.Mentions) > 0:
		slots["command"], slots["arguments"] = "/"+cmp.Or(c.Slash, strings.Join(c.Mentions, " /")), shell.MaskText(c.Arguments)
		slots["target"] = strings.TrimSpace(slots["command"] + " " + slots["arguments"])
	default:
		slots["target"] = maskJSON("", indented(c.Input))
	}
	return slots
}

func slotsOf(rules client.GateRules, action string) (map[string]client.Slot, bool) {
	for name, slots := range rules.Actions {
		if strings.EqualFold(name, action) {
			return slots, true
		}
	}
	return nil, false
}

// use converts an ask to values for its action's slots.
func (a Ask) use(rules client.GateRules) (client.Use, error) {
	declared, ok := slotsOf(rules, a.Action)
	if !ok {
		return client.Use{}, fmt.Errorf("a rule asks for %s, which the host's policy does not let this machine ask for; a person has to fix that", a.Action)
	}
	values, offered := client.Slots{}, overlay(client.Slots{"agent": unnamedAgent}, a.Offered)
	for name, slot := range declared {
		value, err := fit(name, offered[name], slot)
		if _, given := a.Slots[name]; err != nil && !given {
			return client.Use{}, err
		} else if value != "" {
			values[name] = value
		}
	}
	maps.Copy(values, a.Slots)
	return client.Use{ActionType: a.Action, SlotValues: values, Binding: a.Binding}, nil
}

// fit shortens only the names that label a call, and the evidence. What the call does is shown in full, or the call is refused.
func fit(name, value string, slot client.Slot) (string, error) {
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) || !utf8.ValidString(value) {
		value = visible.String(value)
	}
	if slot.Type != "text" {
		value = strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(value)
	}
	switch letters := []rune(value); {
	case slot.Type == "enum" && !slices.Contains(slot.Values, value):
		return "", nil
	case slot.MaxLength == 0 || len(letters) <= slot.MaxLength:
		return value, nil
	case name == "branch" || name == "remote": // the command shows them, and leaving one out skips no step
		return "", nil
	case name == "project" || name == "tool" || name == "command", strings.HasPrefix(name, "gate_") && name != client.SlotChange && name != client.SlotFindings:
		return string(letters[:slot.MaxLength-1]) + "…", nil
	default:
		return "", fmt.Errorf("its %s has %d characters, and an approver can be shown only %d; split it into shorter calls", name, len(letters), slot.MaxLength)
	}
}
