package service

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"strings"
)

// unit is also the file that the packages install.
//
//go:embed assent.service
var unit string

const (
	unitName        = "assent.service"
	ownUnit         = "/etc/systemd/system/" + unitName
	packagedUnit    = "/usr/lib/systemd/system/" + unitName
	packagedProgram = "/usr/bin/assent"
	linuxAccount    = "assent"
)

type systemd struct{}

func systemdSystem() System {
	return System{
		manager: systemd{}, Account: linuxAccount, packaged: packagedProgram, copied: "/usr/local/bin/assent",
		StopCommand: "sudo systemctl stop assent", StartCommand: "sudo systemctl start assent", LogCommand: "sudo journalctl -u assent",
	}
}

func (systemd) check() error {
	if !exists("/run/systemd/system") { // the test that sd_booted(3) describes
		return errors.New("systemd is not running on this machine: use Docker Compose, or run assent serve as a user of its own")
	}
	return nil
}

func (systemd) createAccount(ctx context.Context) error {
	return runTool(ctx, "useradd", "--system", "--user-group", "--no-create-home", "--home-dir", DataDir,
		"--shell", "/usr/sbin/nologin", "--comment", "Assent", linuxAccount)
}

// define leaves the package's unit in charge where it fits, so that an upgrade of the package changes it.
func (systemd) define(c *changes, program string) error {
	text := strings.Replace(unit, "ExecStart="+packagedProgram, "ExecStart="+program, 1)
	if packaged, _ := os.ReadFile(packagedUnit); string(packaged) == text {
		return c.remove(ownUnit)
	}
	return c.write(ownUnit, []byte(text), 0o644, 0)
}

func (systemd) start(ctx context.Context) error {
	if err := runTool(ctx, "systemctl", "reenable", unitName); err != nil { // which also reads the unit again
		return err
	}
	return runTool(ctx, "systemctl", "start", unitName)
}

func (systemd) enabled(ctx context.Context) bool {
	return runTool(ctx, "systemctl", "is-enabled", unitName) == nil
}

func (systemd) stop(ctx context.Context) error {
	if !exists(ownUnit) && !exists(packagedUnit) {
		return nil
	}
	return runTool(ctx, "systemctl", "disable", "--now", unitName)
}

func (systemd) forget(ctx context.Context) error {
	if err := remove(ownUnit); err != nil {
		return err
	}
	return runTool(ctx, "systemctl", "daemon-reload")
}
