package push

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"assent/internal/secret"
	"assent/internal/visible"
)

const (
	maxRefs       = 10
	maxCommits    = 20
	maxLineLength = 120 // of one line of git's
)

// A section describes one update.
type section struct {
	heading string
	commits []string // the newest of them
	count   int
	stat    []string // files, and then the total
}

// Describe says what the push does, ref by ref, in at most limit characters. It gives the number of refs and commits
// that do not fit. Only headings are unindented, so a commit's subject cannot imitate one.
func (e Plan) Describe(ctx context.Context, limit int) (string, error) {
	if len(e.Updates) == 0 {
		return "Nothing: the remote is up to date.", nil
	}
	known, err := e.known(ctx)
	if err != nil {
		return "", err
	}
	var sections []section
	for _, u := range e.Updates[:min(len(e.Updates), maxRefs)] {
		s, err := e.section(ctx, u, known)
		if err != nil {
			return "", err
		}
		sections = append(sections, s)
	}
	for commits := maxCommits; ; {
		text := e.layOut(sections, commits)
		switch {
		case utf8.RuneCountInString(text) <= limit || len(sections) == 0:
			return text, nil
		case commits > 0:
			commits--
		default:
			sections = sections[:len(sections)-1]
		}
	}
}

func (e Plan) layOut(sections []section, commits int) string {
	var blocks []string
	for _, s := range sections {
		lines := append([]string{s.heading}, s.commits[:min(commits, len(s.commits))]...)
		if more := s.count - (len(lines) - 1); more > 0 {
			lines = append(lines, "… and "+count(more, "more commit"))
		}
		stat := s.stat
		if commits < maxCommits/2 && len(stat) > 0 {
			stat = stat[len(stat)-1:]
		}
		blocks = append(blocks, strings.Join(append(lines, stat...), "\n  "))
	}
	if more := len(e.Updates) - len(sections); more > 0 {
		blocks = append(blocks, fmt.Sprintf("… and %s, %d of them forced or deleted", count(more, "more ref"), max(0, len(e.destroys)-len(sections))))
	}
	return strings.Join(blocks, "\n\n")
}

// known returns the commits that the remote already has, as exclusions for rev-list. It asks the remote, since
// remote-tracking refs can be stale or forged. On the server only the default branch counts, since a commit may have
// arrived through an unguarded ref.
func (e Plan) known(ctx context.Context) (string, error) {
	args := []string{"ls-remote", "--", e.URL}
	if e.AtRemote {
		args = []string{"rev-list", "--ignore-missing", "--no-walk", "HEAD", "--"}
	}
	refs, err := e.Repo.git(ctx, "", args...)
	var exclusions strings.Builder
	for line := range strings.Lines(refs) {
		exclusions.WriteString("^" + strings.Fields(line)[0] + "\n")
	}
	return exclusions.String(), err
}

func (e Plan) section(ctx context.Context, u Update, known string) (s section, err error) {
	s.heading = e.heading(ctx, u)
	if u.New == "" || !e.isCommit(ctx, u.New) {
		return s, nil
	}
	base := u.Old
	if base != "" && e.isCommit(ctx, base) {
		known = "^" + base + "\n"
	} else {
		base = ""
	}
	list := func(options ...string) (string, error) {
		return e.Repo.git(ctx, u.New+"\n"+known, append([]string{"rev-list", "--ignore-missing"}, append(options, "--stdin")...)...)
	}
	total, err := list("--count")
	if s.count, _ = strconv.Atoi(total); err != nil {
		return s, err
	}
	s.heading += ", " + count(s.count, "new commit")
	subjects, err := list("--max-count="+strconv.Itoa(maxCommits), "--encoding=UTF-8", "--format=%h %s")
	if err == nil && s.count == 0 { // then say which old commit it is
		subjects, err = e.Repo.git(ctx, "", "rev-list", "--no-walk", "--encoding=UTF-8", "--format=%h %s", u.New)
	}
	if err != nil {
		return s, err
	}
	for line := range strings.Lines(subjects) {
		if !strings.HasPrefix(line, "commit ") { // rev-list's own line; ours begin with a hash
			s.commits = append(s.commits, safeLine(line))
		}
	}
	if base == "" && s.count > 0 {
		if base, err = e.forkPoint(ctx, list); err != nil {
			return s, err
		}
	}
	s.stat, err = e.stat(ctx, base, u.New)
	return s, err
}

// forkPoint returns the newest known commit under a new ref's, or the empty tree if there is none.
func (e Plan) forkPoint(ctx context.Context, list func(...string) (string, error)) (string, error) {
	commits, err := list("--boundary")
	if _, rest, found := strings.Cut(commits, "\n-"); found || err != nil {
		id, _, _ := strings.Cut(rest, "\n")
		return id, err
	}
	return e.Repo.git(ctx, "", "hash-object", "-t", "tree", "--stdin")
}

func (e Plan) stat(ctx context.Context, from, to string) (lines []string, err error) {
	if from == "" {
		return nil, nil
	}
	stat, err := e.Repo.git(ctx, "", "diff-tree", "-r", "--stat=56,40,8", "--no-color", "--no-ext-diff", "--no-textconv", from+"^{tree}", to+"^{tree}")
	for line := range strings.Lines(stat) {
		lines = append(lines, safeLine(line))
	}
	return lines, err
}

func (e Plan) heading(ctx context.Context, u Update) string {
	name := safeLine(refName(u.Ref))
	switch {
	case u.New == "":
		return fmt.Sprintf("DELETE %s, now at %.10s", name, u.Old)
	case u.Old == "":
		return fmt.Sprintf("Create %s at %.10s", name, u.New)
	case !e.destroys[u.Ref]:
		return fmt.Sprintf("Update %s from %.10s to %.10s", name, u.Old, u.New)
	}
	lost := "commits that are not in this clone"
	if text, err := e.Repo.git(ctx, "", "rev-list", "--count", u.Old, "^"+u.New); err == nil {
		n, _ := strconv.Atoi(text)
		lost = count(n, "commit")
	}
	return fmt.Sprintf("FORCE %s from %.10s to %.10s, dropping %s", name, u.Old, u.New, lost)
}

func refName(ref string) string {
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return "branch " + name
	}
	if name, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
		return "tag " + name
	}
	return ref
}

func (e Plan) isCommit(ctx context.Context, id string) bool {
	_, err := e.Repo.git(ctx, "", "cat-file", "-e", id+"^{commit}")
	return err == nil
}

// safeLine turns untrusted text into one short line, with secrets masked and hidden characters escaped.
func safeLine(line string) string {
	letters := []rune(visible.String(secret.Mask(strings.ToValidUTF8(strings.TrimSpace(line), "\uFFFD"))))
	if len(letters) > maxLineLength {
		return string(letters[:maxLineLength-1]) + "…"
	}
	return string(letters)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
