package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/policy"
)

func TestLongPromptHasASizeThatTheMeterKnows(t *testing.T) {
	t.Parallel()
	const text = `
actions: {go: {wordings: {en: [Go]}, steps: [{name: s, approvers: [anyone]}]}}
gate: {budget: {usd: 1, top_up: 2, ask: go, prices: {m: {input: 3, output: 9, long_prompt_tokens: %d, long_prompt_output_factor: 1.5}}}}`
	p := parse(t, fmt.Sprintf(text, 200_000)).Gate(nil).Budget.Prices[0]
	equal(t, p.LongPromptTokens, "200000")
	equal(t, p.LongPromptOutputFactor, "1.5")

	if _, err := policy.Parse([]byte(fmt.Sprintf(text, 150_000))); err == nil || !strings.Contains(err.Error(), "100000 200000 272000") {
		t.Errorf("another size gives %v", err)
	}
}
