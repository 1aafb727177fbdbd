package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"assent/internal/postgres"
	"assent/internal/rootonly"
)

// PreviousPolicyFile keeps the policy that an install replaced.
const PreviousPolicyFile = PolicyFile + ".previous"

// A Plan is what the service is to run with.
type Plan struct {
	Settings Settings
	// Policy, if set, replaces the service's.
	Policy []byte
	// TLSCert and TLSKey replace the service's files, which are removed if these are empty.
	TLSCert, TLSKey []byte
	// Adoption, if set, brings another folder's host into the service.
	Adoption *Adoption
}

// TakeTurn fails if another install is under way. The turn lasts until release.
func TakeTurn() (release func() error, err error) {
	turn := flock.New("/var/run/assent-install.lock", flock.SetPermissions(0o600))
	if free, err := turn.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, errors.New("another assent service install is running: wait for it to end")
	}
	return turn.Close, nil
}

// HasHost reports whether a host has run in the service's data folder, or has been copied there.
func HasHost() bool {
	return exists(filepath.Join(DataDir, keysName)) && !exists(filepath.Join(DataDir, unfinishedMarker))
}

// Install sets the service up with this very program, and returns once it is serving. It may be repeated.
// If the service does not start, the program, settings and policy are put back as they were, and a folder
// that was to be adopted is untouched.
func Install(ctx context.Context, plan Plan) error {
	s := ThisSystem()
	account, err := s.ensureAccount(ctx)
	if err != nil {
		return err
	}
	if err := refuseForeignUnit(); err != nil {
		return err
	}
	wasEnabled := s.enabled(ctx)
	var done changes
	err = s.writeFiles(&done, &plan, account) // while the old service still runs: it reads them only at its start
	if err != nil {
		return errors.Join(err, done.revert())
	}
	if err = s.switchOver(ctx, &done, plan, account); err == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	undoErr := s.stop(ctx)
	if undoErr == nil {
		undoErr = done.revert()
	}
	switch {
	case undoErr != nil:
	case wasEnabled:
		if undoErr = s.startAndWait(ctx); undoErr == nil {
			return fmt.Errorf("%w\nThe service is running again as it was", err)
		}
	default:
		undoErr = s.forget(ctx)
	}
	if undoErr != nil {
		return fmt.Errorf("%w\nGoing back failed too: %w\nSee %s, and install again", err, undoErr, s.LogCommand)
	}
	return fmt.Errorf("%w\nThe service is not installed", err)
}

// refuseForeignUnit protects a unit that someone wrote by hand, whose settings would be lost.
func refuseForeignUnit() error {
	if text, err := os.ReadFile(ownUnit); err == nil && !bytes.Contains(text, []byte(" service run\n")) {
		return fmt.Errorf("%s was not written by assent service install: stop that service, and move the file away", ownUnit)
	}
	return nil
}

func (s System) writeFiles(c *changes, plan *Plan, a Account) (err error) {
	earlier := plan.Settings.Program
	if plan.Settings.Program, err = s.placeProgram(c); err != nil {
		return err
	}
	if earlier == s.copied && plan.Settings.Program == s.packaged { // or sudo would go on finding the old copy first
		if err := c.remove(s.copied); err != nil {
			return err
		}
	}
	if err := c.mkdir(SettingsDir, 0o750, a.gid); err != nil {
		return err
	}
	for path, content := range map[string][]byte{settingsFile: plan.Settings.encode(), TLSCertFile: plan.TLSCert, TLSKeyFile: plan.TLSKey} {
		if len(content) == 0 {
			err = c.remove(path)
		} else {
			err = c.write(path, content, 0o640, a.gid)
		}
		if err != nil {
			return err
		}
	}
	return s.define(c, plan.Settings.Program)
}

// placeProgram returns where the service finds this program: in the package, or else in a copy of root's.
func (s System) placeProgram(c *changes) (string, error) {
	running, err := os.Executable()
	if err != nil {
		return "", err
	}
	if (running == s.packaged || running == s.copied) && rootonly.Check(running) == nil {
		return running, nil
	}
	program, err := os.ReadFile(running)
	if err != nil {
		return "", err
	}
	if err := c.mkdir(filepath.Dir(s.copied), 0o755, 0); err != nil {
		return "", err
	}
	return s.copied, c.write(s.copied, program, 0o755, 0)
}

func (s System) switchOver(ctx context.Context, c *changes, plan Plan, a Account) error {
	if err := s.stop(ctx); err != nil {
		return err
	}
	if err := prepareData(ctx, c, plan, a); err != nil {
		return err
	}
	if err := s.startAndWait(ctx); err != nil {
		return fmt.Errorf("start the service: %w", err)
	}
	return nil
}

// prepareData also takes over a folder that a host has used as root.
func prepareData(ctx context.Context, c *changes, plan Plan, a Account) error {
	if err := c.mkdir(filepath.Dir(DataDir), 0o755, 0); err != nil {
		return err
	}
	if err := os.MkdirAll(DataDir, 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(DataDir); err != nil {
		return err
	} else if owner := rootonly.Owner(info); owner != 0 && owner != a.uid {
		return fmt.Errorf("%s belongs to another user, who could keep a way into it: move it elsewhere, and name that with --adopt", DataDir)
	}
	release, err := postgres.Hold(DataDir)
	if err != nil {
		return err
	}
	defer func() { _ = release() }()
	if err := errors.Join(os.Chmod(DataDir, 0o700), discardUnfinished(DataDir)); err != nil {
		return err
	}
	if plan.Adoption != nil && !plan.Adoption.copied {
		c.undo = append(c.undo, plan.Adoption.discardCopy)
		if err := plan.Adoption.copy(ctx); err != nil {
			return fmt.Errorf("adopt %s, which is unchanged: %w", plan.Adoption.from, err)
		}
	}
	if err := placePolicy(c, plan.Policy, a); err != nil {
		return err
	}
	return a.Reclaim()
}

func placePolicy(c *changes, text []byte, a Account) error {
	if _, err := os.Readlink(PolicyFile); err == nil {
		return fmt.Errorf("%s is a link, to what another user might change: move it away, and name the policy with --policy", PolicyFile)
	}
	old, _ := os.ReadFile(PolicyFile) // there is none at first
	if text == nil || bytes.Equal(text, old) {
		return nil
	}
	if old != nil {
		if err := writeFile(PreviousPolicyFile, old, 0o600, a); err != nil {
			return err
		}
	}
	return c.write(PolicyFile, text, 0o600, a.gid)
}
