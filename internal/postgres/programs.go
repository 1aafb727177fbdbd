//go:build unix

package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	oldestMajor  = 15
	defaultMajor = 17 // downloaded for a new cluster
)

// pinned are the releases whose checksums the download library carries.
var pinned = map[int]embedded.PostgresVersion{15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18}

// A programSource supplies the folder that contains postgres and initdb.
type programSource struct {
	installed []string // nil means installedDirs
	download  embedded.DownloadProvider
}

// programs finds a Postgres that the owner can run: of the given major version, or of any
// supported one if that is 0.
func (c *Cluster) programs(ctx context.Context, cfg Config, o owner, major int) (string, error) {
	dirs := cfg.source.installed
	if dirs == nil {
		dirs = installedDirs("postgres")
	}
	for _, dir := range dirs {
		if found, err := majorOf(ctx, o, dir); err == nil && found >= oldestMajor && (major == 0 || found == major) {
			return dir, nil
		}
	}
	dir, err := c.download(ctx, cfg, o, cmp.Or(major, defaultMajor))
	switch {
	case err == nil:
		return dir, nil
	case forService.Load():
		return "", fmt.Errorf("the service needs %s, installed where only root can change it, and downloading it failed (%w): install it for the whole system, or set DATABASE_URL",
			versionNeeded(major), err)
	case major == 0:
		return "", fmt.Errorf("no Postgres %d or later is installed, and downloading one failed (%w): run `%s`, or set DATABASE_URL",
			oldestMajor, err, installCommand(0))
	default:
		return "", fmt.Errorf("%s needs Postgres %d, which is not installed, and downloading it failed (%w). Your data is untouched: run `%s`, or convert it with pg_upgrade",
			cfg.clusterDir(), major, err, installCommand(major))
	}
}

func versionNeeded(major int) string {
	if major == 0 {
		return fmt.Sprintf("Postgres %d or later", oldestMajor)
	}
	return fmt.Sprintf("Postgres %d", major)
}

func majorOf(ctx context.Context, o owner, dir string) (int, error) {
	out, err := o.command(ctx, filepath.Join(dir, "postgres"), "--version").CombinedOutput()
	if major := majorIn(out); major > 0 {
		return major, nil
	}
	return 0, errors.Join(fmt.Errorf("%s/postgres gave no version: %q", dir, out), err)
}

func (c *Cluster) download(ctx context.Context, cfg Config, o owner, major int) (string, error) {
	version, ok := pinned[major]
	if !ok {
		return "", errors.New("no checksum is known for that version")
	}
	provider := cfg.source.download
	if o.credential != nil && provider.CacheDir == "" {
		provider.CacheDir = "/var/cache/assent-postgres" // root's own cache is closed to the owner
	}
	request := embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	provider.Offline = true
	install, err := provider.Acquire(ctx, request)
	if err != nil && !cfg.Offline {
		cfg.Log.Info("Postgres is not installed: downloading it, once", "version", version)
		provider.Offline = false
		install, err = provider.Acquire(ctx, request)
	}
	if err != nil {
		return "", err
	}
	c.onClose(install.Release)
	return usable(ctx, o, provider.CacheDir, install.Dir)
}

// usable gives the owner access to a download, and checks that it runs on this system.
func usable(ctx context.Context, o owner, cache, install string) (string, error) {
	if o.credential != nil {
		if err := errors.Join(os.Chmod(cache, 0o755), os.Chmod(filepath.Dir(install), 0o755)); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(install, "bin")
	_, err := majorOf(ctx, o, dir)
	return dir, err
}

func installCommand(major int) string {
	switch {
	case runtime.GOOS == "darwin":
		return fmt.Sprintf("brew install postgresql@%d", cmp.Or(major, defaultMajor))
	case major == 0:
		return "sudo apt-get install postgresql"
	default:
		return fmt.Sprintf("sudo apt-get install postgresql-%d", major)
	}
}
