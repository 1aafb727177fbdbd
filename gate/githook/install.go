// Package githook puts the gate into git's own hooks: pre-push, which catches a push however it
// was started, and pre-receive, which the pusher cannot switch off.
package githook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"assent/internal/self"
)

// A Repository is a place to install hooks in.
type Repository struct {
	// GitDir is shared by all of the repository's worktrees.
	GitDir string
	hooks  string
	bare   bool
}

// Find asks git about the repository in or around dir.
func Find(ctx context.Context, dir string) (Repository, error) {
	out, err := git(ctx, dir, "rev-parse", "--is-bare-repository", "--path-format=absolute", "--git-common-dir", "--git-path", "hooks")
	if err != nil {
		return Repository{}, fmt.Errorf("name a git repository that this account owns: %w", err)
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 {
		return Repository{}, errors.New("cannot tell where the hooks are: use git 2.31 or later, and a path with no line break")
	}
	return Repository{bare: lines[0] == "true", GitDir: lines[1], hooks: lines[2]}, nil
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s (%w)", bytes.TrimSpace(failed.Stderr), err)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func (r Repository) prePush() hook { return hook(filepath.Join(r.hooks, "pre-push")) }

func (r Repository) preReceive() hook { return hook(filepath.Join(r.hooks, "pre-receive")) }

// Gitea and GitLab run every file of a folder in order of name. Ours comes after their checks.
func (r Repository) chained(folder string) hook {
	return hook(filepath.Join(r.GitDir, folder, "pre-receive.d", "zz-assent"))
}

func (r Repository) serverHooks() []hook {
	return []hook{r.preReceive(), r.chained("hooks"), r.chained("custom_hooks")}
}

// Installed says where a hook went, and where the one that it displaced is, if any.
type Installed struct{ Hook, Kept string }

func (h hook) installed() Installed {
	if exists(h.kept()) {
		return Installed{string(h), h.kept()}
	}
	return Installed{Hook: string(h)}
}

// Install adds the pre-push hook. Repeating it changes nothing but the binary's path.
func (r Repository) Install(binary string) (Installed, error) {
	if info, err := os.Stat(r.hooks); err == nil && !info.IsDir() {
		return Installed{}, fmt.Errorf("core.hooksPath is %s, which turns hooks off: unset it, and repeat", r.hooks)
	}
	err := r.prePush().install(func() string { return prePushScript(self.Quote(binary)) })
	return r.prePush().installed(), err
}

// InstallServer adds the pre-receive hook, or replaces its settings.
func (r Repository) InstallServer(binary string, s ServerSettings) (Installed, error) {
	h, err := r.serverHook(s.Pusher)
	if err != nil {
		return Installed{}, err
	}
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return Installed{}, err
	}
	if err := replace(filepath.Join(r.GitDir, settingsFile), append(text, '\n'), 0o600); err != nil {
		return Installed{}, err
	}
	if err := h.install(func() string { return h.preReceiveScript(binary) }); err != nil {
		return Installed{}, err
	}
	for _, other := range r.serverHooks() { // left by another --pusher, it would ask a second time
		if other != h {
			_, failure := other.uninstall()
			err = errors.Join(err, failure)
		}
	}
	return h.installed(), err
}

// serverHook returns a place from which the server is sure to run the hook.
func (r Repository) serverHook(pusher Pusher) (hook, error) {
	switch {
	case !r.bare:
		return "", fmt.Errorf("%s is not a bare repository: name the one on the server, or leave out --server", r.GitDir)
	case pusher == gitLab:
		return r.chained("custom_hooks"), nil
	case r.hooks != filepath.Join(r.GitDir, "hooks"):
		return "", fmt.Errorf("git takes this repository's hooks from %s, which others may share: run git config core.hooksPath hooks in it, and repeat", r.hooks)
	case pusher != gitea:
		return r.preReceive(), nil
	}
	dispatcher := string(r.preReceive())
	if r.preReceive().isOurs() {
		dispatcher = r.preReceive().kept()
	}
	if text, _ := os.ReadFile(dispatcher); !bytes.Contains(text, []byte(".d/")) {
		return "", fmt.Errorf("%s is not Gitea's script, so nothing would run the hook: have Gitea resynchronize its hooks, or use another --pusher", r.preReceive())
	}
	return r.chained("hooks"), nil
}

// Uninstall removes every hook of ours, with the server's settings, and returns the hooks' paths.
func (r Repository) Uninstall() (removed []string, err error) {
	for _, h := range append(r.serverHooks(), r.prePush()) {
		switch was, err := h.uninstall(); {
		case err != nil:
			return removed, err
		case was:
			removed = append(removed, string(h))
		}
	}
	entries, err := os.ReadDir(r.GitDir)
	for _, entry := range entries {
		if entry.Name() == settingsFile || strings.HasPrefix(entry.Name(), cachePrefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.GitDir, entry.Name())))
		}
	}
	return removed, err
}
