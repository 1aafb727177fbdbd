//go:build agents

package agenttest

import (
	"fmt"
	"testing"
)

// A transcript is the only place where a hook can see what an agent has spent.
func TestUsageReachesTheTranscript(t *testing.T) {
	t.Parallel()
	forEach(t, []agent{claude, codex, gemini}, func(t *testing.T, a agent) {
		spent := usage{input: 1000, output: 7_654_321}
		if a.harness == "codex" {
			spent.output = 154_321
		}
		l := newLaptop(t, a)
		l.prompt("Look around.", a.run("ls").costing(spent), a.run("pwd")).results(2)
		l.run("grep", "--recursive", "--quiet", "--include=*.jsonl", fmt.Sprintf(":%d[,}]", spent.output), l.home)
	})
}
