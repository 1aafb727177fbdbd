// Package gatetest judges sample calls in a sample home folder. It never runs them.
package gatetest

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"assent/gate"
	"assent/gate/agents"
)

//go:embed sample_home.sh
var sampleHome string

// A Home is a developer's home folder, with a project in it and no login.
type Home struct {
	Dir, Project string
}

// SampleHome builds a home whose project is "dirty", with uncommitted work, or "clean". It is in the
// user's cache folder, since the gate lets a named folder under the temporary one go.
func SampleHome(t testing.TB, project string) Home {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	must(t, os.MkdirAll(cache, 0o700))
	parent, err := os.MkdirTemp(cache, "assent-test-") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(parent)) })
	parent, err = filepath.EvalSymlinks(parent)
	must(t, err)
	h := Home{Dir: filepath.Join(parent, "home"), Project: filepath.Join(parent, "home", "work", "shop")}
	build := exec.CommandContext(t.Context(), "bash", "-c", sampleHome, "sample_home.sh", h.Dir, project)
	build.Env = h.environ()
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the sample home: %v\n%s", err, output)
	}
	return h
}

func (h Home) environ() []string {
	return []string{"HOME=" + h.Dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
}

// Config returns the settings of a gate in this home.
func (h Home) Config() gate.Config {
	return gate.Config{
		Home: h.Dir, ConfigDir: filepath.Join(h.Dir, ".config", "assent"), CacheDir: filepath.Join(h.Dir, ".cache", "assent"), Environ: h.environ(),
		Agents: agents.Profiles(),
		Getenv: func(name string) string { return map[string]string{"HOME": h.Dir, "PATH": os.Getenv("PATH")}[name] },
	}
}

// Bash returns an agent's call to run a script in the project.
func (h Home) Bash(script string) gate.Call {
	return gate.Call{Agent: agents.Example, Session: "s", Dir: h.Project, Project: h.Project, Tool: "Bash", Script: script}
}

// Tool returns an agent's call to any other tool. In a file_path, ~ is the home.
func (h Home) Tool(name string, input json.RawMessage) gate.Call {
	call := h.Bash("")
	call.Tool, call.Input = name, bytes.Replace(input, []byte(`"~/`), []byte(`"`+filepath.ToSlash(h.Dir)+"/"), 1)
	var file struct {
		Path string `json:"file_path"`
	}
	if json.Unmarshal(call.Input, &file) == nil && file.Path != "" && name != "Read" && !strings.HasPrefix(name, "mcp") {
		call.Writes = []string{file.Path}
	}
	return call
}

// A sample is one line of a file of calls.
type sample struct {
	Command, Tool, Expect, Project string
	Input                          json.RawMessage
}

// Run fails the test for each call in a JSON Lines file that the starter's gate decides otherwise.
func Run(t *testing.T, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	homes, number := map[string]Home{}, 0
	for line := range bytes.Lines(text) {
		var s sample
		if number++; json.Unmarshal(line, &s) != nil || s.Expect == "" {
			t.Fatalf("line %d is no call", number)
		}
		project := cmp.Or(s.Project, "dirty")
		if homes[project].Dir == "" {
			homes[project] = SampleHome(t, project)
		}
		call := homes[project].Bash(s.Command)
		switch {
		case s.Tool == "PowerShell" && s.Command != "":
			call.Tool, call.PowerShell = s.Tool, true
		case s.Tool != "":
			call = homes[project].Tool(s.Tool, s.Input)
		}
		if e, err := gate.New(homes[project].Config()).Explain(call); err != nil || e.Decision != s.Expect {
			t.Errorf("line %d: %s%s %s: got %s %v %v, want %s", number, s.Command, s.Tool, s.Input, e.Decision, e.Rules, err, s.Expect)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
