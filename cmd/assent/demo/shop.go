package demo

import (
	"context"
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
	if err := os.Mkdir(s.dir(), 0o700); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"init", "--bare", "--initial-branch=main", "../origin.git"},
		{"init", "--initial-branch=main"},
		{"remote", "add", "origin", "../origin.git"},
		{"commit", "--allow-empty", "--message=Open the shop"},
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

func (s *shop) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = s.dir(), s.environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return strings.TrimRight(string(out), "\n"), nil
}

// commit changes a price, and returns what git said.
func (s *shop) commit(ctx context.Context) (string, error) {
	s.commits++
	price := 10 + s.commits
	if err := os.WriteFile(filepath.Join(s.dir(), "prices.csv"), fmt.Appendf(nil, "tea,%d\n", price), 0o600); err != nil {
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
