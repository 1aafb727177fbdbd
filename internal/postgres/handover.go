package postgres

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"assent/internal/rootonly"
)

// CheckURLFiles refuses an address that names a certificate or another file that anyone but root could change.
func CheckURLFiles(address string) error {
	settings, _ := url.ParseQuery(strings.Join(strings.Fields(address), "&")) // the form with KEY=VALUE
	if u, err := url.Parse(address); err == nil && u.Scheme != "" {
		settings = u.Query()
	}
	for _, name := range []string{"sslrootcert", "sslcert", "sslkey", "passfile", "servicefile"} {
		file := strings.Trim(settings.Get(name), "'")
		if file == "" || name == "sslrootcert" && file == "system" {
			continue
		}
		if err := rootonly.Check(filepath.Join("/", file)); err != nil { // a service starts in /
			return fmt.Errorf("%s in DATABASE_URL: %w; have root keep that file in /etc", name, err)
		}
	}
	return nil
}

// CheckSelfContained refuses a cluster whose settings have Postgres run a program, load a library or
// read a file, since whoever wrote them could still change that. A data folder with no cluster passes.
func CheckSelfContained(dir string) error {
	if !HasCluster(dir) {
		return nil
	}
	for _, name := range []string{"postgresql.conf", "postgresql.auto.conf"} {
		text, err := os.ReadFile(filepath.Join(Config{Dir: dir}.clusterDir(), name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		for line := range strings.Lines(strings.ToLower(string(text))) {
			line = strings.TrimSpace(line)
			setting, _, _ := strings.Cut(strings.Map(spaceAfterName, line), " ")
			if reachesOutside(setting) {
				return fmt.Errorf("postgres/%s sets %s, which can name something outside the folder: remove that line", name, setting)
			}
		}
	}
	return nil
}

// spaceAfterName turns whatever cannot be part of a setting's name into a space.
func spaceAfterName(c rune) rune {
	if c == '_' || 'a' <= c && c <= 'z' {
		return c
	}
	return ' '
}

func reachesOutside(setting string) bool {
	switch setting[strings.LastIndex(setting, "_")+1:] {
	case "command", "library", "libraries", "file", "directory", "path", "provider", "conninfo":
		return true
	}
	return strings.HasPrefix(setting, "include")
}
