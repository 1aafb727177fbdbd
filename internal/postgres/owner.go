//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// An owner is the account that Postgres runs as. Postgres refuses root, so for root it is an
// unprivileged account; for anyone else it is the zero value, which stands for themselves.
type owner struct{ credential *syscall.Credential }

// findOwner keeps an existing cluster with the account that has it.
func findOwner(clusterDir string) (owner, error) {
	if os.Geteuid() != 0 {
		return owner{}, nil
	}
	if forService.Load() {
		clusterDir = filepath.Dir(clusterDir)
	}
	if info, err := os.Stat(clusterDir); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
			return owner{&syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, uidErr := strconv.Atoi(account.Uid)
			gid, gidErr := strconv.Atoi(account.Gid)
			return owner{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
		}
	}
	return owner{}, errors.New("root cannot run Postgres, and there is no account postgres or nobody: run as another user, or set DATABASE_URL")
}

// mkdir makes a folder that only the owner, and root, can enter.
func (o owner) mkdir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil || o.credential == nil {
		return err
	}
	return os.Chown(dir, int(o.credential.Uid), int(o.credential.Gid))
}

// command runs a program as the owner, with none of our environment's secrets, in a session of
// its own so that Ctrl-C in the terminal reaches the host alone.
func (o owner) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: o.credential}
	return cmd
}

// pathTo returns the path by which the owner reaches the open folder dir, once that is descriptor 3 of its process. On
// Linux the path goes through the descriptor, so the owner needs no access to the folders above, or to the keys beside
// the cluster.
func (o owner) pathTo(ctx context.Context, dir *os.File) (string, error) {
	if o.credential == nil {
		return dir.Name(), nil
	}
	if runtime.GOOS == "linux" {
		return "/proc/self/fd/3", nil
	}
	if o.command(ctx, "/bin/sh", "-c", `test -w "$0"`, dir.Name()).Run() == nil {
		return dir.Name(), nil
	}
	return "", fmt.Errorf("root runs Postgres as user %d, who cannot reach %s: run without sudo, or `chmod o+x` %s and the folders above it",
		o.credential.Uid, dir.Name(), filepath.Dir(dir.Name()))
}

// noFollowForService keeps root from writing through a link that the service's user left in its folder.
func noFollowForService() int {
	if forService.Load() {
		return syscall.O_NOFOLLOW
	}
	return 0
}
