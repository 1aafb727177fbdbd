package policy

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"time"

	"assent/approval/client"
)

// A grant lets one approval cover later requests that have the same values in its scope.
type grant struct {
	lasts time.Duration // zero if the action offers none
	when  []condition
	scope []*slot
}

// An Offer is a grant that approvers can give along with their approval.
type Offer struct {
	For time.Duration `json:"for"`
	// Scope lists the values that a later request must share, as an approver reads them.
	Scope []Field `json:"scope"`
	// Values has the same values in canonical form.
	Values Values `json:"values"`
	// Digest is the action's [Action.Digest].
	Digest string `json:"digest"`
}

// Offer returns the grant that a request can start, and can be covered by; or nil. Unlike a step's
// `when`, a grant's fails on an absent value. If the action has a `force` slot, that must be false.
func (a *Action) Offer(v Values) *Offer {
	g := a.grant
	if g.lasts == 0 || a.whyNoGrant(v) != "" {
		return nil
	}
	offer := &Offer{For: g.lasts, Values: Values{}, Digest: a.digest}
	for _, s := range g.scope {
		offer.Values[s.name] = v[s.name]
		offer.Scope = append(offer.Scope, Field{Label: s.label, Text: s.show(v[s.name], "", time.UTC)})
	}
	return offer
}

// whyNoGrant says why the action's grant is not offered for these values, or "" if it is.
func (a *Action) whyNoGrant(v Values) string {
	findings := a.findings(v)
	switch {
	case slices.ContainsFunc(findings, isFromPack):
		return "a pack's finding is always asked about"
	case len(findings) > 1:
		return "the call has more than one finding"
	case a.declares("force") && v["force"] != "false", a.takesFindings && v["force"] == "true",
		len(findings) == 1 && (findings[0].Rule == client.PushForce || findings[0].Rule == client.PushDelete):
		return "force is not false"
	}
	for _, c := range a.grant.when {
		if v[c.slot] == "" || c.known != nil && !slices.Contains(c.known, v[c.slot]) || !c.isTrue(a.forSteps(v), nil) {
			return "it applies only when " + c.String()
		}
	}
	for _, s := range a.grant.scope {
		if v[s.name] == "" {
			return s.name + " has no value"
		}
	}
	return ""
}

func (g grant) scopeNames() (names []string) {
	for _, s := range g.scope {
		names = append(names, s.name)
	}
	return names
}

// Digest changes with any change to the action in the policy, other than to comments and spacing.
func (a *Action) Digest() string { return a.digest }

func digest(n *node) string {
	sum := sha256.New()
	n.writeCanonical(sum)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (n *node) writeCanonical(w io.Writer) {
	fmt.Fprintf(w, "%q %q %d\n", n.key, n.text, len(n.children))
	for _, child := range n.children {
		child.writeCanonical(w)
	}
}

func (r *reader) grant(n *node, a *Action) grant {
	f := r.fields(n, "grant", "for!", "when", "scope!")
	g := grant{
		lasts: r.duration(f["for"]),
		when:  r.conditions(f["when"], a),
		scope: nonEmptyList(r, f["scope"], func(item *node) *slot { return r.slotNamed(item, a, r.line(item)) }),
	}
	if slices.ContainsFunc(g.when, func(c condition) bool { return c.over > 0 }) {
		r.fault(f["when"], "a grant cannot test a sum; move `over` to a step")
	}
	if slices.ContainsFunc(a.steps, step.open) {
		r.fault(n, "a grant needs named approvers, and this action is for `anyone`; remove one or the other")
	}
	return g
}
