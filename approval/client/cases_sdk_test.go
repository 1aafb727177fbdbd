//go:build sdk

package client_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// TestSharedCasesInSDKs needs the packages that `make test-sdk` installs in SDK_TEST_DIR.
func TestSharedCasesInSDKs(t *testing.T) {
	dir := os.Getenv("SDK_TEST_DIR")
	if dir == "" {
		t.Fatal("SDK_TEST_DIR is not set: run make test-sdk")
	}
	python := filepath.Join(dir, "langgraph/bin/python")
	for name, command := range map[string][]string{
		"python":       {python, "../../sdk/python/tests/run_cases.py", "sync"},
		"python-async": {python, "../../sdk/python/tests/run_cases.py", "async"},
		"typescript":   {"node", filepath.Join(dir, "npm/test/run-cases.js")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runCases(t, startDriver(t, command))
		})
	}
}

// startDriver starts a program that reads one job from each line of its input, and prints one line for it.
func startDriver(t *testing.T, command []string) driver {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = t.Output()
	jobs, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // it was killed
	})
	results := json.NewDecoder(output)
	return func(t *testing.T, j job) (got []string) {
		must(t, json.NewEncoder(jobs).Encode(j))
		must(t, results.Decode(&got))
		return got
	}
}
