package audit

import (
	"encoding/json"

	"assent/approval/policy"
)

// Redacted returns the entry as it may be shown or sent where no proof is needed. That is the entry
// itself, unless it is a policy_loaded in which an earlier release recorded a webhook's whole URL.
func (s Stored) Redacted() (Stored, error) {
	if s.PolicyText == "" {
		return s, nil
	}
	text := string(policy.Redact([]byte(s.PolicyText)))
	if text == s.PolicyText {
		return s, nil
	}
	s.PolicyText = text
	body, err := json.Marshal(s.Entry)
	return Stored{Entry: s.Entry, Text: body}, err
}
