package ask

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
)

// A placeholder is a slot's name in braces, in a command's arguments. It is filled only if the request accepts
// changes, and only with a number, which no shell can take for anything else.
func placeholder(slot string) string { return "{" + slot + "}" }

func isNumber(value string) bool {
	_, err := policy.Canonical("number", value)
	return err == nil
}

// takes reports whether the command can be given this value of a slot.
func (c *Executable) takes(slot, value string) bool {
	return isNumber(value) && slices.ContainsFunc(c.args[1:], func(arg string) bool { return strings.Contains(arg, placeholder(slot)) })
}

// CheckPlaceholders refuses a request that accepts changes if the command could not be told of any.
func (c *Executable) CheckPlaceholders(r client.Request) error {
	if !r.AcceptChanges {
		return nil
	}
	for slot, value := range r.SlotValues {
		if c.takes(slot, value) {
			return nil
		}
	}
	return errors.New("nobody was asked, because the command could not be given a lowered number: write that slot's name in braces, as in -- ./run.sh {cost_usd}")
}

// approvedArgs returns the arguments with the approved numbers, or an error if the command would miss a change.
func (c *Executable) approvedArgs(r client.Request, changes client.Changes) ([]string, error) {
	for slot, change := range changes {
		if !r.AcceptChanges || !c.takes(slot, change.Approved) {
			return nil, fmt.Errorf("an approver lowered %s to %s, and the command has no %s to take that", slot, change.Approved, placeholder(slot))
		}
	}
	args := slices.Clone(c.args)
	for slot, value := range changes.Apply(r.SlotValues) {
		if r.AcceptChanges && isNumber(value) {
			for i := 1; i < len(args); i++ {
				args[i] = strings.ReplaceAll(args[i], placeholder(slot), strings.TrimSpace(value))
			}
		}
	}
	return args, nil
}
