package gate_test

import (
	"path/filepath"
	"strings"
	"testing"

	"assent/gate/gatetest"
)

func TestCalls(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/calls/*.jsonl")
	if err != nil || len(files) == 0 {
		t.Fatalf("no calls: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".jsonl"), func(t *testing.T) {
			t.Parallel()
			gatetest.Run(t, file)
		})
	}
}
