package service

import (
	"context"
	_ "embed"
	"errors"
	"os/user"
	"strconv"
	"time"

	"assent/internal/wait"
)

//go:embed assent.plist
var plist []byte

const (
	plistFile  = "/Library/LaunchDaemons/assent.plist"
	launchdJob = "system/assent"
	macAccount = "_assent"
)

type launchd struct{}

func launchdSystem() System {
	return System{
		// Not /usr/local/bin, which Homebrew gives to an ordinary user.
		manager: launchd{}, Account: macAccount, copied: "/opt/assent/bin/assent",
		StopCommand: "sudo launchctl bootout " + launchdJob, StartCommand: "sudo launchctl bootstrap system " + plistFile,
		LogCommand: "sudo tail " + DataDir + "/service.log",
	}
}

func (launchd) check() error { return nil }

func (launchd) createAccount(ctx context.Context) error {
	id, err := freeSystemID()
	if err != nil {
		return err
	}
	const group, account = "/Groups/" + macAccount, "/Users/" + macAccount
	for _, attribute := range [][]string{
		{group, "PrimaryGroupID", id},
		{account, "PrimaryGroupID", id},
		{account, "NFSHomeDirectory", DataDir},
		{account, "UserShell", "/usr/bin/false"},
		{account, "Password", "*"},
		{account, "IsHidden", "1"},
		{account, "UniqueID", id}, // last, since until then the account is not found, and a repeat starts over
	} {
		if err := runTool(ctx, "dscl", append([]string{".", "-create"}, attribute...)...); err != nil {
			return err
		}
	}
	return nil
}

// freeSystemID counts down from the last id below those of people, away from the ones that macOS adds.
func freeSystemID() (string, error) {
	for n := 499; n >= 400; n-- {
		id := strconv.Itoa(n)
		_, userErr := user.LookupId(id)
		_, groupErr := user.LookupGroupId(id)
		if errors.As(userErr, new(user.UnknownUserIdError)) && errors.As(groupErr, new(user.UnknownGroupIdError)) {
			return id, nil
		}
	}
	return "", errors.New("every id from 400 to 499 is taken by a user or a group")
}

func (launchd) define(c *changes, _ string) error { return c.write(plistFile, plist, 0o644, 0) }

func (launchd) start(ctx context.Context) error {
	return runTool(ctx, "launchctl", "bootstrap", "system", plistFile)
}

func (launchd) enabled(ctx context.Context) bool {
	return runTool(ctx, "launchctl", "print", launchdJob) == nil
}

func (l launchd) stop(ctx context.Context) error {
	if !l.enabled(ctx) {
		return ctx.Err()
	}
	refused := runTool(ctx, "launchctl", "bootout", launchdJob) // which may return, or fail, while the job is still exiting
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if err := wait.Poll(limited, pollEvery, func() (bool, error) { return !l.enabled(ctx), ctx.Err() }); err != nil {
		return errors.Join(refused, err)
	}
	return nil
}

func (launchd) forget(context.Context) error { return remove(plistFile) }
