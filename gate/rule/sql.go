package rule

import (
	"context"

	"assent/approval/policy/pattern"
)

// findSQL returns the first statement of one of these kinds that a command or a tool is given.
func findSQL(ctx context.Context, c *invocation, kinds pattern.Choice) (statement string, found certainty) {
	return "", no
}
