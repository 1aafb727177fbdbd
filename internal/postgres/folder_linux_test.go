package postgres

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestStartsWhenAnotherProgramHasTheOldServersPID(t *testing.T) {
	t.Parallel()
	cfg := config(t.TempDir())
	must(t, opened(t, Start, cfg).Close())
	user, err := findOwner(cfg.clusterDir())
	must(t, err)
	other := user.command(t.Context(), "sleep", "600")
	must(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() })

	for _, name := range []string{"postmaster.pid", socketName + ".lock"} {
		must(t, os.WriteFile(filepath.Join(cfg.clusterDir(), name), fmt.Appendln(nil, other.Process.Pid), 0o644))
	}
	wantValue(t, opened(t, Start, cfg).URL(), "SELECT 1", "1")
}
