package servertest

import (
	"bytes"

	"assent/server"
)

// WithInbox lets every action of the policy so far be answered on the web too.
func WithInbox() Option {
	return func(c *server.Config) {
		c.Policy = bytes.ReplaceAll(c.Policy, []byte("\n    steps:\n"), []byte("\n    channels: [web, telegram]\n    steps:\n"))
	}
}

// WithPushGrant has the default policy's push offer "Approve for 30 min", for one branch.
func WithPushGrant() Option {
	return func(c *server.Config) {
		c.Policy = bytes.Replace(c.Policy, []byte("    max_ttl: 1h\n"), []byte("    max_ttl: 1h\n    grant: {for: 30m, scope: [branch]}\n"), 1)
		// No grant covers a push that might be forced.
		c.Policy = bytes.Replace(c.Policy, []byte("force: {type: boolean}"), []byte("force: {type: boolean, default: false}"), 1)
	}
}
