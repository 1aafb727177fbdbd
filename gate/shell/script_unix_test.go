//go:build unix

package shell_test

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestPipesAndDevicesAreNotOpened(t *testing.T) {
	t.Parallel()
	env := project(t, nil)
	for _, name := range []string{"a.sh", "Makefile", "package.json", "justfile"} {
		if err := syscall.Mkfifo(filepath.Join(env.Dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantReached(t, env, map[string]string{"./a.sh; sh < a.sh; make; npm test; just; sh /dev/zero; act after": "after"})
}
