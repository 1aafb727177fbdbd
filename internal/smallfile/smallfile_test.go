package smallfile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/internal/smallfile"
)

func TestAFileIsReadUpToTheLimit(t *testing.T) {
	t.Parallel()
	path, want := filepath.Join(t.TempDir(), "file"), bytes.Repeat([]byte("x"), 2<<10)
	if err := os.WriteFile(path, want, 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := smallfile.Read(path, len(want)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	for _, path := range []string{path, "/dev/zero"} {
		if _, err := smallfile.Read(path, 1<<10); err == nil || !strings.Contains(err.Error(), path+": it is larger than 1 KiB") {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
