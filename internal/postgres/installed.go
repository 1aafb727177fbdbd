package postgres

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"assent/internal/rootonly"
)

var forService atomic.Bool

// ForService makes this process pass over installed programs that anyone but root could replace. If it
// is root, it runs a new cluster as the data folder's owner.
func ForService() { forService.Store(true) }

var installPatterns = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// majorIn returns the major version in the output of a Postgres program's --version, or 0.
func majorIn(out []byte) (major int) {
	_, version, _ := strings.Cut(string(out), "(PostgreSQL) ")
	_, _ = fmt.Sscanf(version, "%d", &major)
	return major
}

// installedDirs lists where one of Postgres's programs may be: on PATH first, then each packager's newest first.
func installedDirs(name string) []string {
	var dirs []string
	if program, err := exec.LookPath(name); err == nil {
		dirs = append(dirs, filepath.Dir(program))
	}
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return forService.Load() && rootonly.Check(filepath.Join(dir, name)) != nil })
}
