//go:build sdk

// Package sdktest runs the tests of the Python and TypeScript clients against a real host. `make test-sdk` first installs
// the packages in the folder that SDK_TEST_DIR names.
package sdktest

import (
	_ "embed"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/internal/postgres/pgtest"
)

//go:embed policy.yaml
var policy string

var installed = flag.String("installed", os.Getenv("SDK_TEST_DIR"), "the folder in which sdk/check.sh installed the packages")

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func in(t *testing.T, path string) string {
	if *installed == "" {
		t.Fatal("the packages are not installed: run make test-sdk")
	}
	return filepath.Join(*installed, path)
}

func TestPython(t *testing.T) {
	t.Parallel()
	for file, environment := range map[string]string{
		"test_guard.py": "langgraph", "test_login.py": "langgraph", "test_langgraph.py": "langgraph", "test_openai_agents.py": "openai-agents",
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			python := in(t, environment+"/bin/python")
			newHost(t, policy).start("../python/tests", python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", file)()
		})
	}
}

func TestTypeScript(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"guard.test.js", "login.test.js", "ai.test.js"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			newHost(t, policy).start(in(t, "npm/test"), "node", "--test-reporter=spec", file)()
		})
	}
}

// TestGuides runs each guide's first example, with the guide's action, against each way to install its package.
func TestGuides(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ guide, language, program, file string }{
		"wheel":   {"python.md", "python", in(t, "langgraph/bin/python"), "langgraph/refund.py"},
		"pip git": {"python.md", "python", in(t, "pip-git/bin/python"), "pip-git/refund.py"},
		"tarball": {"typescript.md", "ts", "node", "npm/refund.mts"},
		"npm git": {"typescript.md", "ts", "node", "npm-git/refund.mts"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			people, _, _ := strings.Cut(policy, "\nactions:")
			h := newHost(t, people+"\n"+codeBlock(t, c.guide, "yaml"))
			h.Must(os.WriteFile(in(t, c.file), []byte(codeBlock(t, c.guide, c.language)), 0o600))

			finish := h.start(t.TempDir(), c.program, in(t, c.file))
			h.tap("A-17", "Approve")
			wantText(t, finish(), "Refunded 89.5 USD for A-17")

			finish = h.start(t.TempDir(), c.program, in(t, c.file))
			h.obey("deny", "A-17", "Already refunded")
			wantText(t, finish(), "Denied: Already refunded")
		})
	}
}

// codeBlock returns a guide's first block in a language.
func codeBlock(t *testing.T, guide, language string) string {
	page, err := os.ReadFile(filepath.Join("../../docs/guides", guide))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func wantText(t *testing.T, output, want string) {
	t.Helper()
	if strings.TrimSpace(output) != want {
		t.Errorf("the example printed %q, want %q", output, want)
	}
}
