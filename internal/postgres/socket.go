//go:build unix

package postgres

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	superuser  = "assent"
	socketName = ".s.PGSQL.5432"
	// maxSocketPath is below the kernel's limit on both macOS (104) and Linux (108).
	maxSocketPath = 100
)

// locate sets the URL of the socket in dir. Postgres binds it by a relative name, so only clients are subject to the
// limit on a socket's path. If the path is too long, or has a comma, which drivers read as a list of hosts, the URL
// uses a short symbolic link.
func (c *Cluster) locate(dir string) error {
	if len(filepath.Join(dir, socketName)) > maxSocketPath || strings.Contains(dir, ",") {
		short, err := os.MkdirTemp("/tmp", "assent-") // TMPDIR may itself be too long
		if err != nil {
			return fmt.Errorf("make a short path to the socket in %s: %w; name a shorter folder with --data", dir, err)
		}
		c.onClose(func() error { return os.RemoveAll(short) })
		link := filepath.Join(short, "postgres")
		if err := os.Symlink(dir, link); err != nil {
			return fmt.Errorf("make a short path to the socket: %w", err)
		}
		dir = link
	}
	host := strings.ReplaceAll(url.QueryEscape(dir), "+", "%20") // libpq does not decode + as a space
	c.url = "postgres://" + superuser + "@/postgres?host=" + host + "&port=5432&sslmode=disable"
	return nil
}
