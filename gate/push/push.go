// Package push works out what a git push would change, by asking git.
package push

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"assent/internal/secret"
)

// An Update moves one ref of the remote. Old is empty for a new ref, and New for a delete.
type Update struct{ Ref, Old, New string }

// A Push is all that one push changes at one remote.
type Push struct {
	URL     string
	Updates []Update
	// Repo has the commits. With AtRemote it is the repository that receives them.
	Repo     Repo
	AtRemote bool
}

// ReadPrePush reads the input of a pre-push hook.
func ReadPrePush(r io.Reader) ([]Update, error) {
	// The first field is the source as it was typed, which can contain spaces.
	return readUpdates(r, 4, func(f []string) Update { return Update{Ref: f[2], Old: f[3], New: f[1]} })
}

// ReadPreReceive reads the input of a pre-receive hook.
func ReadPreReceive(r io.Reader) ([]Update, error) {
	return readUpdates(r, 3, func(f []string) Update { return Update{Ref: f[2], Old: f[0], New: f[1]} })
}

func readUpdates(r io.Reader, width int, read func(fields []string) Update) (updates []Update, err error) {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		var u Update
		if fields := strings.Split(lines.Text(), " "); len(fields) >= width {
			u = read(fields[len(fields)-width:])
		}
		if !isObjectID(u.Old) || !isObjectID(u.New) || u.Ref == "" {
			return nil, fmt.Errorf("%.100q is not a line that git gives this hook", lines.Text())
		}
		updates = append(updates, Update{Ref: u.Ref, Old: unlessZero(u.Old), New: unlessZero(u.New)})
	}
	return updates, lines.Err()
}

func isObjectID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

func unlessZero(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// A Repo says how to run git in a repository.
type Repo struct {
	Dir string
	// Options come before the subcommand. A nil Env inherits this process's, and so git's quarantine.
	Options, Env []string
}

// ErrFailed means that git was run, and failed.
var ErrFailed = errors.New("git failed")

// gitTimeout limits each run of git, some of which contact the remote.
const gitTimeout = 30 * time.Second

// git runs git without prompts, and with replace refs and grafts off so that it sees commits as the remote will.
func (r Repo) git(ctx context.Context, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", slices.Concat(r.Options, []string{"--no-replace-objects"}, args)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = r.Dir, r.Env, strings.NewReader(stdin), &stderr, time.Second
	cmd.Env = append(cmd.Environ(), "GIT_GRAFT_FILE=/dev/null", "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false", "LC_ALL=C")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w (%s)", ErrFailed, errorLine(stderr.String(), err))
	}
	return strings.TrimRight(string(out), "\n"), err
}

// errorLine returns git's error line from stderr, or else the text of err.
func errorLine(stderr string, err error) string {
	for line := range strings.Lines(stderr) {
		if line = strings.Join(strings.Fields(line), " "); strings.HasPrefix(line, "fatal:") || strings.HasPrefix(line, "error:") {
			return fmt.Sprintf("%.200s", secret.Mask(line))
		}
	}
	return err.Error()
}
