package githook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"assent/internal/atomicfile"
	"assent/internal/self"
)

const (
	header = "#!/bin/sh\n# Written by `assent git install`. `assent git uninstall` undoes it.\n"
	// keptSuffix is added to the name of the hook that was there first.
	keptSuffix = ".before-assent"
)

// script takes the way to run the kept hook, the binary, and the command. It exits 0 only if both do.
const script = header + `refs=$(cat && echo .) || exit 1
if [ -x "$0` + keptSuffix + `" ]; then
	printf %%s "${refs%%.}" | %s "$@" || exit
fi
assent=%s
if [ ! -x "$assent" ]; then
	echo "Assent guards this push, but $assent is gone. Put it back, or run assent git install again." >&2
	exit 1
fi
printf %%s "${refs%%.}" | "$assent" git %s -- "$@"
`

// A hook is the path of a file that git runs.
type hook string

func (h hook) kept() string { return string(h) + keptSuffix }

func (h hook) isOurs() bool {
	text, err := os.ReadFile(string(h))
	return err == nil && bytes.HasPrefix(text, []byte(header))
}

// install has the hook run `binary git command`. At no moment is the repository without the hook that it had.
func (h hook) install(binary, command string) error {
	if err := os.MkdirAll(filepath.Dir(string(h)), 0o755); err != nil {
		return err
	}
	if exists(string(h)) && !h.isOurs() {
		if err := h.keep(); err != nil {
			return err
		}
	}
	return replace(string(h), fmt.Appendf(nil, script, h.runKept(), self.Quote(binary), command), 0o755)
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

var plainShell = regexp.MustCompile(`^#! ?(/usr)?/bin/(env )?sh\n`)

// runKept lets a plain shell script see its old name in $0, from which hook managers such as Husky
// work out what to run.
func (h hook) runKept() string {
	info, err := os.Lstat(h.kept())
	if text, _ := os.ReadFile(h.kept()); err == nil && info.Mode().IsRegular() && plainShell.Match(text) {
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

// replace writes a file so that a push meets the old content or the new.
func replace(path string, text []byte, mode fs.FileMode) error {
	return atomicfile.Write(path, atomicfile.Options{}, func(draft *os.File) error {
		_, err := draft.Write(text)
		return errors.Join(err, draft.Chmod(mode))
	})
}
