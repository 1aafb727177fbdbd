//go:build agents

// Package agenttest runs the real coding agents against a scripted model, with
// the gate installed as a user would install it. `make test-agents` is the only way in.
package agenttest

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"assent/internal/postgres/pgtest"
)

// Where sandbox.sh puts things.
const (
	homes   = "/home/dev"
	modules = "/home/agents/node_modules"
	source  = "/home/source"
)

// trustRoot is a certificate file. Copilot CLI will not start without one, even for plain HTTP.
const trustRoot = homes + "/root.pem"

func writeTrustRoot() error {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return os.WriteFile(trustRoot, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
}

func TestMain(m *testing.M) {
	if err := checkSandbox(); err != nil {
		fmt.Fprintf(os.Stderr, "agenttest: %v; run make test-agents\n", err)
		os.Exit(2)
	}
	if err := writeTrustRoot(); err != nil {
		fmt.Fprintf(os.Stderr, "agenttest: %v\n", err)
		os.Exit(2)
	}
	os.Exit(pgtest.Main(m))
}

// checkSandbox keeps a plain `go test -tags agents` from starting an agent with somebody's own
// settings, keys and network.
func checkSandbox() error {
	if os.Getppid() != 1 || os.Geteuid() == 0 || os.Getenv("HOME") != homes {
		return errors.New("this is not the sandbox")
	}
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		return errors.New("there is a network besides loopback")
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
