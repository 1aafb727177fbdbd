package githook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/internal/atomicfile"
	"assent/internal/self"
)

const (
	header = "#!/bin/sh\n# Written by `assent git install`. `assent git uninstall` undoes it.\n"
	// keptSuffix is added to the name of the hook that was there first.
	keptSuffix = ".before-assent"
)

const findAssent = `assent=%s
if [ ! -x "$assent" ]; then
	echo "Assent guards this push, but $assent is gone. Put it back, or run assent git install again." >&2
	exit 1
fi
`

// prePushScript leaves the kept hook to [PrePush], which runs it only once the push is allowed.
func prePushScript(quotedBinary string) string {
	return header + fmt.Sprintf(findAssent, quotedBinary) + `exec "$assent" git pre-push --hook="$0" -- "$@"` + "\n"
}

// preReceiveScript runs the kept hook first, so that nobody is asked about a push that the server rejects.
func (h hook) preReceiveScript(binary string) string {
	return header + `refs=$(cat && echo .) || exit 1
if [ -x "$0` + keptSuffix + `" ]; then
	printf %s "${refs%.}" | ` + h.runKept() + ` "$@" || exit
fi
` + fmt.Sprintf(findAssent, self.Quote(binary)) + `printf %s "${refs%.}" | "$assent" git pre-receive -- "$@"` + "\n"
}

// A hook is the path of a file that git runs.
type hook string

func (h hook) kept() string { return string(h) + keptSuffix }

func (h hook) isOurs() bool {
	text, err := os.ReadFile(string(h))
	return err == nil && bytes.HasPrefix(text, []byte(header))
}

// install moves any other hook to its kept name, and then writes the result of script. The repository has its earlier
// hook in effect at every moment.
func (h hook) install(script func() string) error {
	if err := os.MkdirAll(filepath.Dir(string(h)), 0o755); err != nil {
		return err
	}
	if exists(string(h)) && !h.isOurs() {
		if err := h.keep(); err != nil {
			return err
		}
	}
	return replace(string(h), []byte(script()), 0o755)
}

func (h hook) keep() error {
	if exists(h.kept()) {
		now, errNow := os.ReadFile(string(h))
		then, errThen := os.ReadFile(h.kept())
		if errNow != nil || errThen != nil || !bytes.Equal(now, then) {
			return fmt.Errorf("another hook has replaced Assent's at %s, and an earlier one is kept in %s: merge them into the first, delete the second, and repeat", h, h.kept())
		}
		return nil
	}
	if target, err := os.Readlink(string(h)); err == nil {
		return os.Symlink(target, h.kept())
	}
	return os.Link(string(h), h.kept())
}

func isPlainShell(script []byte) bool {
	line, _, _ := strings.Cut(string(script), "\n")
	program, ok := strings.CutPrefix(line, "#!")
	return ok && slices.Contains([]string{"/bin/sh", "/bin/env sh"}, strings.TrimPrefix(strings.TrimSpace(program), "/usr"))
}

// runKept lets a plain shell script see its old name in $0, from which hook managers such as Husky
// work out what to run.
func (h hook) runKept() string {
	info, err := os.Lstat(h.kept())
	if text, _ := os.ReadFile(h.kept()); err == nil && info.Mode().IsRegular() && isPlainShell(text) {
		return `sh -c '. "$0` + keptSuffix + `"' "$0"`
	}
	return `"$0` + keptSuffix + `"`
}

// uninstall puts back the kept hook, and leaves alone one that is not ours.
func (h hook) uninstall() (removed bool, err error) {
	switch {
	case !h.isOurs():
		return false, nil
	case exists(h.kept()):
		return true, os.Rename(h.kept(), string(h))
	}
	return true, os.Remove(string(h))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// replace writes a file atomically, so that a concurrent push sees the old content or the new.
func replace(path string, text []byte, mode fs.FileMode) error {
	return atomicfile.Write(path, atomicfile.Options{}, func(draft *os.File) error {
		_, err := draft.Write(text)
		return errors.Join(err, draft.Chmod(mode))
	})
}

// firstPrePushEnd is the last line of the first release's pre-push hook, which ran the kept hook before asking.
const firstPrePushEnd = `| "$assent" git pre-push -- "$@"` + "\n"

// Upgrade rewrites the pre-push hook around dir if it runs the kept hook before asking, and then
// returns the kept hook's path. It leaves alone a script that has been added to, and says so.
func Upgrade(ctx context.Context, dir string) (kept string, err error) {
	repo, notFound := Find(ctx, dir)
	if notFound != nil {
		return "", nil //nolint:nilerr // with no repository there is no hook
	}
	h := repo.prePush()
	text, _ := os.ReadFile(string(h))
	script, ours := strings.CutPrefix(string(text), header)
	if !ours || !exists(h.kept()) || !strings.Contains(script, firstPrePushEnd) {
		return "", nil
	}
	const lines = 10 // after the header
	_, binary, _ := strings.Cut(script, "\nassent=")
	binary, _, _ = strings.Cut(binary, "\n")
	if strings.Count(script, "\n") != lines || binary == "" || replace(string(h), []byte(prePushScript(binary)), 0o755) != nil {
		return "", fmt.Errorf("%s runs before a push is approved, and may upload its content: move any lines of your own from %s into it, and run assent git install", h.kept(), h)
	}
	return h.kept(), nil
}
