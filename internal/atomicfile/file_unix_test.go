//go:build unix

package atomicfile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"assent/internal/atomicfile"
)

func TestAFileIsPrivateUnlessItsDraftIsOpenedUp(t *testing.T) {
	t.Parallel()
	for want, fill := range map[fs.FileMode]func(*os.File) error{
		0o600: text("secret"),
		0o755: func(draft *os.File) error { return draft.Chmod(0o755) },
	} {
		path := filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path, nil, 0o644))
		must(t, atomicfile.Write(path, atomicfile.Options{}, fill))
		info, err := os.Stat(path)
		if must(t, err); info.Mode() != want {
			t.Errorf("the mode is %v, want %v", info.Mode(), want)
		}
	}
}
