package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWithoutHardLinksTheFirstDraftKeepsTheName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	for i, want := range []error{nil, os.ErrExist} {
		draft := filepath.Join(dir, "draft")
		if err := os.WriteFile(draft, []byte{'0' + byte(i)}, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := claimAndRename(draft, path); !errors.Is(err, want) {
			t.Errorf("draft %d gave %v, want %v", i, err, want)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != "0" {
		t.Errorf("the file contains %q (%v), want the first draft", got, err)
	}
}
