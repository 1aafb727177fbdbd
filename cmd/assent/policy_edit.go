package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"assent/approval/policy/edit"
	"assent/internal/atomicfile"
	"assent/server"
	"assent/server/service"
)

// loadTimeout is how long a running host may take to load a saved policy. It usually takes under 3 seconds.
const loadTimeout = 20 * time.Second

// A policyEdit is one of the changes of package edit.
type policyEdit func(text []byte) (edit.Result, error)

// putInForce edits the policy file, and waits for a running host to load it.
func (f policyFlags) putInForce(ctx context.Context, log *slog.Logger, change policyEdit) error {
	text, err := f.edit(ctx, change)
	if err == nil {
		_, err = f.onceLoaded(ctx, log, text, func(*server.Store) error { return nil })
	}
	return err
}

// edit changes the policy file, says how, and returns its text. On an error the file is as it was.
func (f policyFlags) edit(ctx context.Context, change policyEdit) ([]byte, error) {
	if err := f.needsSudo(); err != nil && f.Policy == "" {
		return nil, err
	}
	if f.Policy == "" || service.IsDataDir(filepath.Dir(f.Policy)) { // root would follow links that the service's user made
		if err := f.giveUpRoot(); err != nil {
			return nil, err
		}
	}
	file, err := f.read() // before the lock, so that a wrong path leaves nothing behind
	if err != nil {
		return nil, err
	}
	result, err := f.rewrite(ctx, file.path, change)
	if err != nil {
		return nil, fmt.Errorf("%s is unchanged: %w", file.path, err)
	}
	if len(result.Changes) == 0 {
		say("Nothing to change in %s.", file.path)
	} else {
		say("Changed %s:", file.path)
	}
	for _, line := range result.Changes {
		say("  %s", line)
	}
	for _, line := range result.Notes {
		say("Note: %s", line)
	}
	return result.Text, nil
}

// rewrite writes through a link. Commands take turns, so that none loses another's change.
func (f policyFlags) rewrite(ctx context.Context, path string, change policyEdit) (result edit.Result, err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return result, err
	}
	turn := flock.New(path+".lock", flock.SetPermissions(0o644))
	if _, err := turn.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return result, fmt.Errorf("%w; run this as a user who can write to its folder", err)
	}
	defer turn.Close()
	file, err := f.read()
	if err != nil {
		return result, err
	}
	if result, err = change(file.text); err != nil || len(result.Changes) == 0 {
		return result, err
	}
	return result, replacePolicy(path, result.Text)
}

// replacePolicy keeps the file's mode and owner, or fails: the host must still be able to read it.
func replacePolicy(path string, text []byte) error {
	old, err := os.Stat(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Options{}, func(draft *os.File) error {
		if err := atomicfile.KeepOwner(draft, old); err != nil {
			return fmt.Errorf("keep its owner: %w; run this as that user, or as root", err)
		}
		_, err := draft.Write(text)
		return errors.Join(err, draft.Chmod(old.Mode().Perm()))
	})
}

// onceLoaded calls then when a host has put text in force. If it is certain that no host is running, it says so instead.
func (f policyFlags) onceLoaded(ctx context.Context, log *slog.Logger, text []byte, then func(*server.Store) error) (loaded bool, err error) {
	cfg, err := f.ownConfig(log)
	if err != nil {
		return false, err
	}
	if cfg.HasServed() {
		err = f.withStore(ctx, log, func(store *server.Store) error {
			if store.Alone() {
				return nil
			}
			if err := awaitPolicy(ctx, store, text); err != nil {
				return err
			}
			loaded = true
			say("The host has loaded it.")
			return then(store)
		})
	}
	if err == nil && !loaded {
		say("No host is running on %s. The file comes into force when a host loads it.", cfg.Data)
	}
	return loaded, err
}

func awaitPolicy(ctx context.Context, store *server.Store, text []byte) error {
	limited, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	err := store.AwaitPolicy(limited, text)
	if err != nil && limited.Err() != nil {
		return errors.New("the file is saved, but no host has loaded it: check that assent serve is running with this file, and read its log; then repeat this command")
	}
	return err
}

// policyCommandLine is commandLine for a command that also needs the same policy file.
func (f policyFlags) policyCommandLine(args ...string) string {
	if f.Policy != "" {
		args = append(args, "--policy", f.Policy)
	}
	return f.commandLine(args...)
}
