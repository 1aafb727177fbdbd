package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const project = "demo-shop"

// A shop is a scratch project and its remote: real repositories, which none of the user's git settings reach.
type shop struct {
	home    string
	commits int
}

func newShop(ctx context.Context, home string) (*shop, error) {
	s := &shop{home: home}
	if err := errors.Join(s.write(".gitignore", "dist/\n"), s.write("prices.csv", "tea,10\n")); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"init", "--bare", "--initial-branch=main", "../origin.git"},
		{"init", "--initial-branch=main"},
		{"remote", "add", "origin", "../origin.git"},
		{"add", "."},
		{"commit", "--message=Open the shop"},
		{"push", "origin", "main"},
	} {
		if _, err := s.git(ctx, args...); err != nil {
			return nil, fmt.Errorf("the demo needs git 2.28 or later: %w", err)
		}
	}
	return s, nil
}

func (s *shop) dir() string { return filepath.Join(s.home, project) }

func (s *shop) environ() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Agent", "GIT_AUTHOR_EMAIL=agent@example.com", "GIT_COMMITTER_NAME=Agent", "GIT_COMMITTER_EMAIL=agent@example.com",
	}
}

func (s *shop) write(name, text string) error {
	path := filepath.Join(s.dir(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

func (s *shop) remove(folder string) error { return os.RemoveAll(filepath.Join(s.dir(), folder)) }

// list returns the names in the project, as ls does.
func (s *shop) list() (names []string, err error) {
	entries, err := os.ReadDir(s.dir())
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			names = append(names, e.Name())
		}
	}
	return names, err
}

// git lets a command finish even if its task is cancelled: one that is killed leaves its locks behind.
func (s *shop) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), "git", args...)
	cmd.Dir, cmd.Env = s.dir(), s.environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return strings.TrimRight(string(out), "\n"), nil
}

// commit changes a price, and returns what git said. It first drops any commit whose push was not approved.
func (s *shop) commit(ctx context.Context) (string, error) {
	if _, err := s.git(ctx, "reset", "--hard", "origin/main"); err != nil {
		return "", err
	}
	s.commits++
	price := 10 + s.commits
	if err := s.write("prices.csv", fmt.Sprintf("tea,%d\n", price)); err != nil {
		return "", err
	}
	if _, err := s.git(ctx, "add", "prices.csv"); err != nil {
		return "", err
	}
	out, err := s.git(ctx, "commit", fmt.Sprintf("--message=Raise the price of tea to %d", price))
	summary, _, _ := strings.Cut(out, "\n")
	return summary, err
}

// remoteLog returns the remote's newest commits, read from the remote itself.
func (s *shop) remoteLog(ctx context.Context) (string, error) {
	return s.git(ctx, "--git-dir=../origin.git", "log", "--oneline", "-3", "main")
}

// pushed reports whether the remote has the project's newest commit.
func (s *shop) pushed(ctx context.Context) (bool, error) {
	head, err := s.git(ctx, "rev-parse", "HEAD")
	if err != nil {
		return false, err
	}
	remote, err := s.git(ctx, "--git-dir=../origin.git", "rev-parse", "main")
	return head == remote, err
}
