package githook

import (
	"context"
	"fmt"
	"os"
	"strings"
)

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
