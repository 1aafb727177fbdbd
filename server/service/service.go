// Package service runs the host as a system service under an account of its own: with systemd on Linux,
// and launchd on macOS. Nothing that the service runs or reads can be changed by another user but root.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	// DataDir is the service's data folder, which only its account can enter.
	DataDir = "/var/lib/assent"
	// SettingsDir is written by root, and read by the service's account.
	SettingsDir = "/etc/assent/service"
	// PolicyFile is the service's policy.
	PolicyFile = DataDir + "/" + policyName

	keysName, policyName = "keys.json", "policy.yaml"

	// systemPath replaces the caller's PATH, which sudo does not do on every system.
	systemPath = "/usr/sbin:/usr/bin:/sbin:/bin"
)

// A manager is the part of the system that starts services.
type manager interface {
	// check fails if the system does not use this manager.
	check() error
	createAccount(ctx context.Context) error
	// define adds the files that make program a service to c.
	define(c *changes, program string) error
	// start also has the service start at each boot.
	start(ctx context.Context) error
	// enabled reports whether start is in effect, even if the service is not running just now.
	enabled(ctx context.Context) bool
	// stop undoes start, and returns once the service has exited. It may be repeated.
	stop(ctx context.Context) error
	// forget undoes define.
	forget(ctx context.Context) error
}

// A System has what differs between Linux and macOS.
type System struct {
	manager
	// Account is the name of the service's user, and of its group.
	Account string
	// These are for an operator to paste.
	StopCommand, StartCommand, LogCommand string
	// packaged is where a package puts the program, and copied is where [Install] does.
	packaged, copied string
}

// ThisSystem describes the system that the program runs on.
func ThisSystem() System {
	if runtime.GOOS == "darwin" {
		return launchdSystem()
	}
	return systemdSystem()
}

// Check fails unless this process can install a service.
func (s System) Check() error {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return errors.New("the service needs Linux or macOS: run assent serve as a user of its own")
	}
	return s.check()
}

// Configured reports, to any user, whether a service has been installed. It stays true after
// [Uninstall], since the data is still the service's.
func Configured() bool { return exists(SettingsDir) }

// IsDataDir reports whether dir is [DataDir], however it is spelled.
func IsDataDir(dir string) bool {
	given, givenErr := os.Stat(dir)
	ours, ourErr := os.Stat(DataDir)
	return filepath.Clean(dir) == DataDir || givenErr == nil && ourErr == nil && os.SameFile(given, ours)
}

// Uninstall stops the service for good. It keeps the data, the settings, the account and the program.
func Uninstall(ctx context.Context) error {
	s := ThisSystem()
	if err := refuseForeignUnit(); err != nil {
		return err
	}
	if err := s.stop(ctx); err != nil {
		return err
	}
	return s.forget(ctx)
}

// runTool runs one of the system's own programs.
func runTool(ctx context.Context, name string, args ...string) error {
	program := name
	for _, dir := range filepath.SplitList(systemPath) {
		if program = filepath.Join(dir, name); exists(program) {
			break
		}
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"PATH=" + systemPath}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, bytes.TrimSpace(out))
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// remove is content with a file that is already gone.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
