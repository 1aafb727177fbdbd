package postgres

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	installPatterns = []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	}

	versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)
)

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
	return dirs
}
