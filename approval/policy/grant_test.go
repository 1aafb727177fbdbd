package policy_test

import (
	"testing"

	"assent/approval/policy"
)

func TestGrantOnPushesNeedsToSeeForce(t *testing.T) {
	t.Parallel()
	_, err := policy.Parse([]byte(`people: {a: {}}
actions:
  push:
    slots: {branch: {type: string, max_length: 64}}
    wordings: {en: [Push]}
    grant: {for: 30m, scope: [branch]}
    steps: [{name: s, approvers: [a]}]
gate: {rules: [{id: push, detect: git-push, ask: push}]}`))
	contains(t, err, "would cover forced pushes")
}
