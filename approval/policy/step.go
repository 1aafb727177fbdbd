package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	maxSteps  = 32
	maxQuorum = 100
)

// A step is a step as the file declares it, before it is applied to a request.
type step struct {
	name        string
	source      int // its line
	approvers   []string
	quorum      int
	when        []condition
	postTo      postTo
	remindEvery time.Duration
	escalate    escalation
}

// postTo names the group chats that get a step's card.
type postTo struct {
	chats []Account
	only  bool // no direct cards
}

// An escalation adds stand-ins to a step that has waited too long.
type escalation struct {
	after time.Duration
	to    []string // people and groups
}

func (s step) open() bool { return slices.Contains(s.approvers, anyone) }

func (s step) asksRequester() bool { return slices.Contains(s.approvers, theRequester) }

func (r *reader) steps(n *node, a *Action) {
	noFaults := r.watchFaults()
	a.steps = nonEmptyList(r, n, func(item *node) step { return r.step(item, a) })
	if len(a.steps) > maxSteps {
		r.fault(n, "action %s has more than %d steps; merge some", quote(a.name), maxSteps)
		return
	}
	for i, s := range a.steps {
		if s.name != "" && slices.ContainsFunc(a.steps[:i], func(other step) bool { return other.name == s.name }) {
			r.faultAt(s.source, "there is already a step %s; rename one", quote(s.name))
		}
		if s.open() && (len(a.steps) > 1 || len(s.approvers) > 1 || s.quorum > 1) {
			r.faultAt(s.source, "`anyone` admits whoever holds the link, so it must be the only approver "+
				"of the action's only step, with no quorum above 1; name people or groups instead")
		}
	}
	if noFaults() {
		r.checkQuorums(a)
	}
}

func (r *reader) step(n *node, a *Action) step {
	f := r.fields(n, "step", "name!", "approvers!", "quorum", "when", "post_to", "remind_every", "escalate")
	s := r.stepOf(n, f, a)
	if s.open() {
		r.notice(f["approvers"], "action %s can be approved by anyone who holds its link, the caller included", quote(a.name))
	}
	return s
}

// stepOf reads the fields of a step. It needs the action only for a `when`.
func (r *reader) stepOf(n *node, f fields, a *Action) step {
	s := step{
		name:        r.line(f["name"]),
		source:      n.line,
		approvers:   distinct(nonEmptyList(r, f["approvers"], r.approver)),
		quorum:      cmp.Or(r.count(f["quorum"]), 1),
		when:        r.conditions(f["when"], a),
		postTo:      r.postTo(f["post_to"]),
		remindEvery: r.duration(f["remind_every"]),
		escalate:    r.escalation(f["escalate"]),
	}
	if s.quorum > maxQuorum {
		r.fault(f["quorum"], "`quorum` is above %d; lower it", maxQuorum)
	}
	if s.open() && len(f.present("post_to", "escalate")) > 0 {
		r.fault(n, "a step for `anyone` asks nobody by name, so it cannot have `post_to` or `escalate`; name people, or remove those")
	}
	return s
}

func (r *reader) postTo(n *node) (to postTo) {
	noFaults, names := r.watchFaults(), ChatChannels()
	f := r.fields(n, "post_to", append(names, "only")...)
	if noFaults() && !slices.ContainsFunc(names, func(name string) bool { return f[name] != nil }) {
		r.fault(n, "`post_to` names no chat; add `%s`", strings.Join(names, "` or `"))
	}
	for _, chat := range chatChannels {
		if id := r.valid(f[chat.name], chat.group.hint, chat.group.valid); id != "" {
			to.chats = append(to.chats, Account{chat.name, id})
		}
	}
	to.only = r.boolean(f["only"])
	return to
}

func (r *reader) escalation(n *node) escalation {
	f := r.fields(n, "escalation", "after!", "to!")
	return escalation{r.duration(f["after"]), nonEmptyList(r, f["to"], r.personOrGroup)}
}

// checkQuorums refuses a step that could not get its quorum for any requester. Steps with a `when` may never apply
// together, so each is tried only with those that always apply.
func (r *reader) checkQuorums(a *Action) {
	var kept []step
	for _, conditional := range []bool{false, true} {
		for _, s := range a.steps {
			switch {
			case conditional != (len(s.when) > 0):
			case !r.policy.possible(append(slices.Clip(kept), s)):
				r.faultAt(s.source, "step %s can never get %s, since nobody counts twice and the requester counts only "+
					"where a step says `requester`; add people, or lower the quorum", quote(s.name), approvals(s.quorum))
			case !conditional:
				kept = append(kept, s)
			}
		}
	}
}

// possible reports whether the steps can be filled for some requester, or for none.
func (p *Policy) possible(steps []step) bool {
	fills := func(requester string) bool {
		_, stuck := Unfillable(p.resolveSteps(steps, requester))
		return !stuck
	}
	seats := 0
	for _, s := range steps {
		seats += s.quorum
	}
	// A requester who is in no step excludes no approver, so steps that fail for such an outsider fail for everyone.
	// And if there are more people than seats, one who is left over can ask as the outsider would.
	const outsider = "?"
	return fills("") || fills(outsider) && (len(p.people.names) > seats || slices.ContainsFunc(p.people.names, fills))
}
