//go:build sdk && agents

package sdktest

import (
	"net"
	"os"
	"slices"
	"testing"
)

// TestClaudeAgentSDK starts the real Claude Code, so it runs only in the namespaces of gate/agenttest/sandbox.sh.
func TestClaudeAgentSDK(t *testing.T) {
	links, err := net.Interfaces()
	online := slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp })
	if err != nil || online || os.Getppid() != 1 || os.Geteuid() == 0 {
		t.Fatal("this is not the sandbox: run make test-sdk-claude")
	}
	newHost(t, policy).start(in(t, "npm/test"), "node", "--test-reporter=spec", "claude.test.js")()
}
