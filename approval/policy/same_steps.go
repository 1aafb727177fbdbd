package policy

import "assent/approval/client"

// SameSteps reports whether two requests for an action are certain to meet the same steps, going only
// by what a gate is told. The values are as the gate would send them.
func SameSteps(rules client.GateRules, action string, a, b client.Slots) bool { return false }
