package githook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"assent/approval/policy"
	"assent/gate"
	"assent/gate/login"
	"assent/gate/push"
)

// These lie in the bare repository's own folder, which no push can write to.
const (
	settingsFile = "assent.json"
	cachePrefix  = "assent-cache-" // then a user id, for repositories that several accounts share
)

// A ServerSettings is all the settings of a pre-receive hook, which takes none from its environment.
type ServerSettings struct {
	Login  login.Login `json:"login"`
	Pusher Pusher      `json:"pusher"`
	// Refs lists patterns of full ref names. With none, every ref is guarded.
	Refs []string `json:"refs,omitempty"`
	// RefuseBreakGlass rejects a push that was confirmed in an emergency.
	RefuseBreakGlass bool `json:"refuse_break_glass,omitempty"`
}

// NewServerSettings checks settings, and takes the credential from the environment. A pattern that does
// not begin with refs/ stands for both branches and tags.
func NewServerSettings(pusher Pusher, refs []string) (s ServerSettings, err error) {
	if _, err := pusher.variable(); err != nil {
		return s, err
	}
	s.Pusher = pusher
	for _, ref := range refs {
		switch {
		case ref == "" || strings.ContainsAny(ref, " \t\r\n~^:?[\\"):
			return s, fmt.Errorf("no ref can match %q: give one name for each --ref, with * as its only wildcard", ref)
		case strings.HasPrefix(ref, "refs/"):
			s.Refs = append(s.Refs, ref)
		default:
			s.Refs = append(s.Refs, "refs/heads/"+ref, "refs/tags/"+ref)
		}
	}
	if strings.TrimSpace(os.Getenv("ASSENT_CLIENT_ID")) == "" { // a person's saved login may not name requesters
		return s, errors.New("set ASSENT_URL, ASSENT_CLIENT_ID and ASSENT_CLIENT_SECRET to those of a client that has names_requester in the policy")
	}
	if s.Login, err = login.Find(); err != nil {
		return s, err
	}
	_, err = s.Login.Client()
	return s, err
}

func readServer(dir string) (s ServerSettings, err error) {
	text, err := os.ReadFile(filepath.Join(dir, settingsFile))
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	if err != nil {
		return s, fmt.Errorf("the server's administrator has to run assent git install --server again, since its settings cannot be read: %w", err)
	}
	return s, nil
}

// guarded keeps the updates to guarded refs. It looks through a symbolic ref too, since a push to
// one moves its target.
func (s ServerSettings) guarded(ctx context.Context, dir string, updates []push.Update) ([]push.Update, error) {
	links, err := git(ctx, dir, "for-each-ref", "--format=%(if)%(symref)%(then)%(refname) %(symref)%(end)")
	targets := map[string]string{}
	for pair := range slices.Chunk(strings.Fields(links), 2) {
		targets[pair[0]] = pair[len(pair)-1]
	}
	for i, u := range updates {
		if target, ok := targets[u.Ref]; ok && s.covers(target) {
			updates[i].Ref = target // so that the target's approval steps apply
		}
	}
	return slices.DeleteFunc(updates, func(u push.Update) bool { return !s.covers(u.Ref) }), err
}

func (s ServerSettings) covers(ref string) bool {
	return len(s.Refs) == 0 || slices.ContainsFunc(s.Refs, func(pattern string) bool { return policy.Match(pattern, ref) })
}

func (s ServerSettings) gate(dir string) *gate.Gate {
	cache := filepath.Join(dir, cachePrefix+strconv.Itoa(os.Getuid()))
	return gate.New(gate.Config{Login: &s.Login, ConfigDir: cache, CacheDir: cache, Home: cache, Getenv: func(string) string { return "" }})
}

// PreReceive returns nil only if all that the push does to guarded refs was approved.
// It runs in the bare repository's folder, as git's hooks do.
func PreReceive(ctx context.Context, stdin io.Reader, refuseBreakGlass bool, progress ProgressFunc) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	s, err := readServer(dir)
	if err != nil {
		return err
	}
	updates, err := push.ReadPreReceive(stdin)
	if err != nil {
		return err
	}
	if updates, err = s.guarded(ctx, dir, updates); err != nil || len(updates) == 0 {
		return err
	}
	name, err := s.Pusher.name()
	if err != nil {
		return err
	}
	call := callFor(dir, push.Push{URL: s.Pusher.repository(dir), Updates: updates, AtRemote: true}, progress)
	call.Requester, call.RefuseBreakGlass = "git:"+name, refuseBreakGlass || s.RefuseBreakGlass
	return s.approve(ctx, call)
}

func (s ServerSettings) approve(ctx context.Context, call gate.Call) error {
	g := s.gate(call.Dir)
	verdict := g.Decide(ctx, call)
	if verdict.Decision == gate.Passed { // by cached rules, which may have been corrected since
		if _, err := g.Rules(ctx); err != nil {
			return err
		}
		verdict = g.Decide(ctx, call)
	}
	switch verdict.Decision {
	case gate.Approved:
		return nil
	case gate.Passed:
		return errors.New("this ref is guarded, but no rule asks anyone about the push: the host's policy needs a gate rule with `detect: git-push` and `ask`, before any that allows it")
	}
	return errors.New(verdict.Reason)
}
