//go:build unix

package rootonly_test

import (
	"os"
	"path/filepath"
	"testing"

	"assent/internal/rootonly"
)

func TestOnlyWhatRootAloneCanChangePasses(t *testing.T) {
	t.Parallel()
	open := t.TempDir()
	link := filepath.Join(open, "sh")
	if err := os.Symlink("/bin/sh", link); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(open, 0o777); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{"/": true, "/bin/sh": true, "/tmp": false, open: false, link: false, "/bin/no such program": false} {
		if err := rootonly.Check(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}
