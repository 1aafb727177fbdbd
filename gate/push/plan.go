package push

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/client"
)

// A Plan is a push whose updates have been classified against the repository's history.
type Plan struct {
	Push
	// destroys contains the refs that are deleted, or moved so that they may lose commits.
	destroys map[string]bool
}

// Plan finds the destructive updates and sorts them first. It makes a URL that is a relative path absolute.
func (p Push) Plan(ctx context.Context) Plan {
	e := Plan{Push: p, destroys: map[string]bool{}}
	for _, u := range p.Updates {
		if u.Old != "" && !p.fastForward(ctx, u) {
			e.destroys[u.Ref] = true
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	e.Updates = slices.SortedFunc(slices.Values(p.Updates), func(a, b Update) int {
		return cmp.Or(rank[e.destroys[a.Ref]]-rank[e.destroys[b.Ref]], cmp.Compare(a.Ref, b.Ref))
	})
	if !p.AtRemote && !filepath.IsAbs(p.URL) && !strings.Contains(p.URL, ":") {
		top, _ := p.Repo.git(ctx, "", "rev-parse", "--show-toplevel") // a bare repository has none
		e.URL = filepath.Join(cmp.Or(top, p.Repo.Dir), p.URL)
	}
	return e
}

// fastForward is false whenever git cannot show otherwise, as when the old commit was never fetched.
func (p Push) fastForward(ctx context.Context, u Update) bool {
	if u.New == "" || strings.HasPrefix(u.Ref, "refs/tags/") {
		return false
	}
	_, err := p.Repo.git(ctx, "", "merge-base", "--is-ancestor", u.Old, u.New)
	return err == nil
}

// Destroys reports whether the push deletes or overwrites any ref.
func (e Plan) Destroys() bool { return len(e.destroys) > 0 }

// Branch returns the short name of the branch, if the push changes that and nothing else.
func (e Plan) Branch() string {
	if len(e.Updates) != 1 {
		return ""
	}
	if name, ok := strings.CutPrefix(e.Updates[0].Ref, "refs/heads/"); ok {
		return name
	}
	return ""
}

// Finding returns the most severe thing that the push does, as one of the client package's findings.
func (e Plan) Finding() string {
	switch {
	case slices.ContainsFunc(e.Updates, func(u Update) bool { return u.New != "" && e.destroys[u.Ref] }):
		return client.PushForce
	case e.Destroys():
		return client.PushDelete
	case e.Branch() != "":
		return client.PushBranch
	}
	return client.PushRefs
}

// Binding returns a hash of the URL, each ref with its new commit, and each commit that is overwritten. A fast-forward
// keeps its binding if somebody else pushes part of it first.
func (e Plan) Binding() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q\n", e.URL)
	for _, u := range e.Updates {
		if !e.destroys[u.Ref] {
			u.Old = ""
		}
		fmt.Fprintf(sum, "%q %q %q\n", u.Ref, u.New, u.Old)
	}
	return fmt.Sprintf("push:%x", sum.Sum(nil))
}

// Join returns two pushes as one, for when the second runs right after the first. It also returns what is then
// left for the second to send. It fails unless they have one repository and one URL, and the second only adds to the first.
func Join(ctx context.Context, first, second []Push) (both, rest []Push, ok bool) {
	if len(first) != 1 || len(second) != 1 {
		return nil, nil, false
	}
	a, b := first[0], second[0]
	if a.URL != b.URL || a.Repo.Dir != b.Repo.Dir || !slices.Equal(a.Repo.Options, b.Repo.Options) || b.Plan(ctx).Destroys() {
		return nil, nil, false
	}
	sent := map[string]Update{}
	for _, u := range a.Updates {
		sent[u.Ref] = u
	}
	b.Updates = slices.DeleteFunc(slices.Clone(b.Updates), func(u Update) bool { return sent[u.Ref] == u })
	if slices.ContainsFunc(b.Updates, func(u Update) bool { return sent[u.Ref] != Update{} }) {
		return nil, nil, false
	}
	a.Updates = slices.Concat(a.Updates, b.Updates)
	return []Push{a}, []Push{b}, true
}
