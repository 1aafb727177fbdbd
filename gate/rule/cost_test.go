package rule

import (
	"testing"

	"assent/approval/policy"
	"assent/gate/shell"
)

func TestEverydayCallsParseNoRule(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"npm test", "docker ps", "git status", "ls -la", "go test ./...", "kubectl get pods -A", "gh pr view 7", "aws s3 ls", "shopctl list"} {
		c := &invocation{Subject: Subject{Command: shell.Read(script, shell.Env{})[0]}}
		for _, pack := range policy.PackNames() {
			for _, entry := range c.candidates(pack) {
				t.Errorf("%s parses %s", script, entry.Rule().ID)
			}
		}
	}
}
