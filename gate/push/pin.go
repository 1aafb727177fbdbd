package push

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/gate/shell"
)

// pinCheck begins a pre-push hook. It fails if git would send any update that is not a line of the file "pinned".
const pinCheck = `refs=$(cat && echo .) || exit 1
printf %s "${refs%.}" | url=$2 awk '
	FILENAME == ARGV[1] { pinned[$0]; next }
	!((ENVIRON["url"] " " $(NF-2) " " $(NF-1) " " $NF) in pinned) { exit 1 }
' "${0%/*}/pinned" - || {
	echo "Assent stopped this push: its commits or the remote changed after they were checked. Repeat the push to ask about what it is now." >&2
	exit 1
}
`

// findOwnHook undoes our core.hooksPath setting, and finds the hook that git would otherwise have run.
const findOwnHook = `GIT_CONFIG_PARAMETERS=${GIT_CONFIG_PARAMETERS%"'core.hooksPath"*}
own=$(git rev-parse --git-path "hooks/${0##*/}") || exit 1
[ -x "$own" ] || exit 0
`

// Pin returns git's arguments for a push command that can send nothing but what [Resolve] found for it,
// whatever changes meanwhile. It keeps its hooks in dir. The repository's own hooks run as they would have.
func Pin(c shell.Command, pushes []Push, dir string) ([]string, error) {
	args, verify := withoutVerify(shell.Texts(c.Push.Args))
	prePush := pinCheck
	if verify {
		prePush += findOwnHook + `printf %s "${refs%.}" | "$own" "$@"` + "\n"
	}
	var pinned strings.Builder
	for _, p := range pushes {
		for _, u := range p.Updates {
			none := strings.Repeat("0", max(len(u.Old), len(u.New)))
			fmt.Fprintln(&pinned, p.URL, cmp.Or(u.New, none), u.Ref, cmp.Or(u.Old, none))
		}
	}
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "pinned"), []byte(pinned.String()), 0o600),
		os.WriteFile(filepath.Join(dir, "pre-push"), []byte("#!/bin/sh\n"+prePush), 0o700),
		os.WriteFile(filepath.Join(dir, "reference-transaction"), []byte("#!/bin/sh\n"+findOwnHook+`exec "$own" "$@"`+"\n"), 0o700),
	)
	return slices.Concat(shell.Texts(c.Push.Git), []string{"-c", "core.hooksPath=" + dir, "push"}, args), err
}

// withoutVerify takes out --verify and --no-verify, and reports whether they left the pre-push hook on.
// Resolve accepts no abbreviation of them.
func withoutVerify(args []string) (kept []string, verify bool) {
	verify = true
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "--":
			return append(kept, args[i:]...), verify
		case "--verify", "--no-verify":
			verify = args[i] == "--verify"
		case "-o", "--push-option":
			kept = append(kept, args[i:min(i+2, len(args))]...)
			i++
		default:
			kept = append(kept, args[i])
		}
	}
	return kept, verify
}
