// Package edit changes a policy's text as its author would: it adds or deletes a few lines, and leaves every other
// byte as it is. Each change is safe to repeat, and gives a valid policy or an error. The package does no I/O.
package edit

import (
	"fmt"
	"regexp"

	"assent/approval/policy"
)

// Team is the group whose members may log in, and approve each other's production changes.
const Team = "team"

// A Result is a valid policy, and how it differs from the one that was given.
type Result struct {
	Text []byte
	// Changes has a sentence for each change. If it is empty, so is the difference.
	Changes []string
	// Notes says what was asked for but left as it is, and why.
	Notes []string
}

// A draft is a policy that is being changed.
type draft struct {
	document
	before         *policy.Policy
	changes, notes []string
}

func (d *draft) changed(format string, args ...any) {
	d.changes = append(d.changes, fmt.Sprintf(format, args...))
}

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// faultLine starts each of a policy's faults. In a draft it would name a line that the user's file does not have.
var faultLine = regexp.MustCompile(`(?m)^line \d+: `)

// apply makes a change, and checks the result.
func apply(text []byte, change func(*draft) error) (_ Result, err error) {
	d := &draft{document: document{text: string(text)}}
	if d.before, err = policy.Parse(text); err != nil {
		return Result{}, fmt.Errorf("it has faults to mend first:\n%w", err)
	}
	if d.root, err = parse(d.text); err != nil {
		return Result{}, err
	}
	if err := change(d); err != nil {
		return Result{}, err
	}
	after, err := d.policy()
	if err != nil {
		return Result{}, err
	}
	if person := lacksApprover(after); person != "" && lacksApprover(d.before) == "" {
		return Result{}, fmt.Errorf("nobody would be left to approve the production changes of %s: add someone with assent team add first", person)
	}
	return Result{[]byte(d.text), d.changes, d.notes}, nil
}

// policy returns the draft as it stands.
func (d *draft) policy() (*policy.Policy, error) {
	if d.err != nil {
		return nil, d.err
	}
	p, err := policy.Parse([]byte(d.text))
	if err != nil {
		return nil, fmt.Errorf("the result would be invalid: %s", faultLine.ReplaceAllString(err.Error(), ""))
	}
	return p, nil
}
