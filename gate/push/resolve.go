package push

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
)

// recorder is the pre-push hook of a dry run. It records the updates that git would send.
const recorder = `#!/bin/sh
{ printf '%s\0' "$2"; cat; printf '\0'; } >> "$(dirname "$0")/record"
`

// ErrRejected means that git itself would refuse the push.
var ErrRejected = errors.New("git would reject this push")

// Resolve returns what a push command would do now: one Push for each URL of its remote. It changes
// nothing. An error says why that cannot be known.
//
// Nobody has approved the command yet, so only options that run no program are passed to git.
func Resolve(ctx context.Context, c shell.Command, environ []string) ([]Push, error) {
	repo, err := repoOf(c, environ)
	if err != nil {
		return nil, err
	}
	args, err := safeArguments(shell.Texts(c.Push.Args))
	if err != nil {
		return nil, err
	}
	if pushesSubmodules(ctx, repo) {
		return nil, errors.New("git is set to push submodules too")
	}
	record, err := dryRun(ctx, repo, args)
	if err != nil {
		return nil, err
	}
	var pushes []Push
	for pair := range slices.Chunk(strings.Split(strings.TrimSuffix(record, "\x00"), "\x00"), 2) {
		updates, err := ReadPrePush(strings.NewReader(pair[len(pair)-1]))
		if err != nil {
			return nil, err
		}
		pushes = append(pushes, Push{URL: pair[0], Updates: updates, Repo: repo})
	}
	return pushes, nil
}

func dryRun(ctx context.Context, repo Repo, args []string) (string, error) {
	hooks, err := os.MkdirTemp("", "assent-push-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(hooks)
	if err := os.WriteFile(filepath.Join(hooks, "pre-push"), []byte(recorder), 0o700); err != nil {
		return "", err
	}
	report, err := repo.git(ctx, "", append([]string{"-c", "core.hooksPath=" + hooks, "push", "--dry-run", "--porcelain"}, args...)...)
	if _, rejected, found := strings.Cut(report, "\n!\t"); found {
		line, _, _ := strings.Cut(rejected, "\n")
		return "", fmt.Errorf("%w: %s", ErrRejected, strings.ReplaceAll(line, "\t", " "))
	} else if err != nil {
		return "", err
	}
	record, err := os.ReadFile(filepath.Join(hooks, "record"))
	if err != nil {
		return "", errors.New("git did not say what it would push")
	}
	return string(record), checkDeletes(report, string(record))
}

// checkDeletes fails if a mirror push would delete refs. Git reports those, but does not pass them to the hook.
func checkDeletes(report, record string) error {
	told := map[string]bool{}
	for field := range strings.FieldsSeq(record) {
		told[field] = true
	}
	var untold []string
	for line := range strings.Lines(report) {
		if rest, deleted := strings.CutPrefix(line, "-\t:"); deleted {
			if ref, _, _ := strings.Cut(rest, "\t"); !told[ref] {
				untold = append(untold, refName(ref))
			}
		}
	}
	if len(untold) > 0 {
		return fmt.Errorf("it mirrors this repository, and would DELETE %s at the remote: %.500s", count(len(untold), "ref"), strings.Join(untold, ", "))
	}
	return nil
}

func pushesSubmodules(ctx context.Context, repo Repo) bool {
	settings, _ := repo.git(ctx, "", "config", "--get-regexp", `^(push\.recursesubmodules|submodule\.recurse)$`) // fails if neither is set
	if !slices.ContainsFunc(strings.Split(settings, "\n"), func(line string) bool {
		_, value, _ := strings.Cut(strings.ToLower(line), " ")
		return line != "" && !slices.Contains([]string{"no", "false", "off", "0", "check"}, value)
	}) {
		return false
	}
	modules, err := repo.git(ctx, "", "ls-files", "--", ":/.gitmodules")
	return err != nil || modules != ""
}

func repoOf(c shell.Command, environ []string) (Repo, error) {
	if !c.Push.Plain || c.Dir == "" {
		return Repo{}, errors.New("the command does not say exactly what is pushed, or from where")
	}
	for _, variable := range c.Push.Env {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_TERMINAL_PROMPT", "GIT_PAGER", "LANG", "LC_ALL"}, name) {
			return Repo{}, fmt.Errorf("the command sets %s", name)
		}
	}
	if environ == nil {
		environ = os.Environ()
	}
	repo := Repo{Dir: c.Dir, Options: shell.Texts(c.Push.Git), Env: slices.Concat(environ, c.Push.Env)}
	return repo, checkGitOptions(repo.Options)
}

func checkGitOptions(options []string) error {
	for i := 0; i < len(options); i++ {
		switch name, _, joined := strings.Cut(options[i], "="); {
		case name == "--no-pager" || name == "-P" || name == "--no-optional-locks":
		case name == "-C" || name == "--git-dir" || name == "--work-tree":
			if !joined {
				i++
			}
		case name == "-c" && i+1 < len(options) && safeSetting(options[i+1]):
			i++
		default:
			return fmt.Errorf("the command gives git the option %.40s", name)
		}
	}
	return nil
}

func safeSetting(setting string) bool {
	section, _, _ := strings.Cut(strings.ToLower(setting), ".")
	return slices.Contains([]string{"push", "branch", "alias", "color", "advice", "user"}, section) && !strings.Contains(strings.ToLower(setting), "gpgsign")
}

// safeArguments removes the options that would disable the dry run, its report or its hook. It refuses unknown
// options.
func safeArguments(args []string) (kept []string, err error) {
	for i := 0; i < len(args); i++ {
		switch name, _, _ := strings.Cut(args[i], "="); {
		case args[i] == "--":
			return append(kept, args[i:]...), nil
		case slices.Contains([]string{"--verify", "--no-verify", "--dry-run", "--no-dry-run", "-n", "--quiet", "-q"}, args[i]):
		case args[i] == "-o" || args[i] == "--push-option":
			i++ // push options change no ref
		case name == "--push-option":
		case !strings.HasPrefix(name, "-") || slices.Contains(plainOptions, name) || strings.HasPrefix(args[i], "--repo="):
			kept = append(kept, args[i])
		case strings.Trim(args[i][1:], "ufdqv46") == "":
			args[i] = strings.ReplaceAll(args[i], "q", "v") // a quiet run has no report
			kept = append(kept, args[i])
		default:
			return nil, fmt.Errorf("the push has the option %.40s", name)
		}
	}
	return kept, nil
}

var plainOptions = []string{
	"--all", "--atomic", "--branches", "--delete", "--follow-tags", "--force", "--force-if-includes", "--force-with-lease", "--ipv4", "--ipv6",
	"--mirror", "--no-atomic", "--no-follow-tags", "--no-force-with-lease", "--no-progress", "--no-signed", "--no-thin", "--porcelain",
	"--progress", "--prune", "--set-upstream", "--tags", "--thin", "--verbose",
}

// Forces reports whether a push's arguments let it overwrite history, whether or not it would now.
func Forces(p *shell.GitPush) bool {
	return slices.ContainsFunc(shell.Texts(p.Args), func(arg string) bool {
		short := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		return strings.HasPrefix(arg, "+") || strings.HasPrefix(arg, "--force") || arg == "--mirror" || short && strings.Contains(arg, "f")
	})
}

// Finding is [Plan.Finding] for a push of which only the arguments are known.
func Finding(p *shell.GitPush) string {
	switch {
	case Forces(p):
		return client.PushForce
	case slices.ContainsFunc(shell.Texts(p.Args), func(arg string) bool {
		return arg == "--delete" || arg == "-d" || arg == "--prune" || len(arg) > 1 && arg[0] == ':'
	}):
		return client.PushDelete
	}
	return client.PushRefs
}
