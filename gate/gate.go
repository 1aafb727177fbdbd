// Package gate stands between an agent and its tools. It decides which calls need approval, asks
// the host, and lets a call run only once its approval has been consumed. Any error refuses the call.
//
// It runs before every tool call, so a call that needs no approval costs a few file reads and no network.
package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"assent/approval/client"
	"assent/gate/login"
	"assent/gate/meter"
)

// HookTimeout is how long an agent must let a hook run. The gate refuses before that, since a
// harness runs the call of a hook that it has had to kill.
const HookTimeout = 24 * time.Hour

// maxRounds is how many times one call is asked about while what it would destroy keeps growing.
const maxRounds = 3

// Config says where a gate finds things.
type Config struct {
	// Login is nil on a machine that has none.
	Login *login.Login
	// ConfigDir contains the user's rules. CacheDir contains the host's, the pending calls and the denials.
	ConfigDir, CacheDir string
	Home                string
	Getenv              func(string) string
	// Environ is the environment to run git in. Nil means this process's.
	Environ []string
	// Agents is needed to judge agents' calls. A gate that only judges pushes for git can do without.
	Agents []Profile
	// RefreshLater, if set, calls [Gate.Rules] in the background, and has the witness check the audit log.
	RefreshLater func()
}

// A Gate is safe for concurrent use, and any number of processes may share its folders.
type Gate struct {
	cfg     Config
	client  func() (*client.Client, error)
	guarded func() guardedSettings
}

var errNoLogin = errors.New("this machine is not logged in to an Assent host; a person has to run: assent login URL")

// New returns a gate. It reads nothing yet.
func New(cfg Config) *Gate {
	g := &Gate{cfg: cfg, client: sync.OnceValues(func() (*client.Client, error) {
		if cfg.Login == nil {
			return nil, errNoLogin
		}
		return cfg.Login.Client()
	})}
	g.guarded = sync.OnceValue(func() guardedSettings {
		return guardedSettings{g.settingNames(), g.settingPlaces(), g.administration()}
	})
	return g
}

// Open returns the gate of this process's user.
func Open(agents []Profile) (*Gate, error) {
	cfg := Config{Getenv: os.Getenv, Agents: agents, RefreshLater: refreshInAnotherProcess}
	var noHome, noConfig, noCache error
	cfg.Home, noHome = os.UserHomeDir()
	cfg.ConfigDir, noConfig = login.Dir()
	cfg.CacheDir, noCache = cacheDir()
	if err := errors.Join(noHome, noConfig, noCache); err != nil {
		return nil, fmt.Errorf("find the gate's folders: %w", err)
	}
	switch found, err := login.Find(); {
	case err == nil:
		cfg.Login = &found
	case !errors.Is(err, login.ErrNone):
		return nil, err
	}
	return New(cfg), nil
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "assent"), err
}

// refreshInAnotherProcess shares no pipe with the child, so an agent does not wait for it.
func refreshInAnotherProcess() {
	if program, err := os.Executable(); err == nil {
		if child := exec.Command(program, "gate", "refresh"); child.Start() == nil {
			go func() { _ = child.Wait() }()
		}
	}
}

// Client returns a client of the host, or an error that says how to log in.
func (g *Gate) Client() (*client.Client, error) { return g.client() }

// Decide judges a call, and waits for people if it needs approval. Cancelling ctx withdraws the question.
func (g *Gate) Decide(ctx context.Context, call Call) Verdict {
	if call.isPrompt() {
		g.forgetDenials(call)
		g.notePrompt(call)
		if call.Slash == "" && len(call.Mentions) == 0 {
			return Verdict{Decision: Passed}
		}
	}
	_, verdict := g.decide(ctx, call)
	return verdict
}

// decide starts again if, once approved, the call would destroy more than people were shown.
func (g *Gate) decide(ctx context.Context, call Call) (judgement, Verdict) {
	for range maxRounds {
		var verdict Verdict
		j, err := g.judgeToAsk(ctx, call)
		if err == nil {
			verdict, err = g.enforce(ctx, &j)
		}
		if errors.Is(err, errMoreAtStake) {
			continue
		} else if err != nil {
			verdict = refusal(err)
		}
		return j, verdict.forReader(call.Typed)
	}
	return judgement{}, refusal(errKeepsChanging).forReader(call.Typed)
}

// judgeToAsk uses the cached rules, but fetches the host's current ones before anyone is asked.
func (g *Gate) judgeToAsk(ctx context.Context, call Call) (judgement, error) {
	j, err := g.judge(ctx, call, g.knownRules)
	if err == nil && j.denial() == nil && len(j.hits) > 0 {
		return g.judge(ctx, call, g.Rules)
	}
	return j, err
}

func (g *Gate) enforce(ctx context.Context, j *judgement) (Verdict, error) {
	if rule := j.denial(); rule != nil {
		return Verdict{Decision: Refused, Reason: fmt.Sprintf("Assent forbids this (rule %s): %s Nobody can approve it, so do not try another way to the same end.", rule.ID, rule.Deny)}, nil
	}
	if err := g.withinBudget(ctx, *j); err != nil {
		return Verdict{}, err
	}
	asks, err := g.asks(ctx, j)
	if err != nil {
		return Verdict{}, err
	}
	if len(asks) == 0 {
		return Verdict{Decision: Passed}, nil
	}
	if reason, denied := g.earlierDenial(j, asks); denied {
		return Verdict{Decision: Refused, Reason: reason + notAskedAgain}, nil
	}
	if g.takeToolMarker(j, asks) {
		return Verdict{Decision: Approved, Reason: "Approved in Assent."}, nil
	}
	verdict, err := g.approveAll(ctx, j.host, asks)
	if err == nil {
		g.leaveToolMarker(j)
	}
	if ended, ok := errors.AsType[*notConfirmed](err); ok {
		reason := ended.reason() + j.found()
		if ended.denied() {
			g.rememberDenial(j, asks, reason)
		}
		return Verdict{Decision: Refused, Reason: reason}, nil
	}
	return verdict, err
}

// Approve asks one question, waits for the answer, and consumes the approval.
func (g *Gate) Approve(ctx context.Context, ask Ask) Verdict {
	rules, err := g.Rules(ctx)
	if err != nil {
		return refusal(err)
	}
	verdict, err := g.approveAll(ctx, rules, []Ask{ask})
	if err != nil {
		return refusal(err)
	}
	return verdict
}

// A Profile is what the gate itself must know about one coding agent.
type Profile struct {
	// Title is the agent's name on cards, and in [Call.Agent].
	Title string
	// The next three are the ways to switch the agent's hooks off, so using one needs approval.
	// SettingsNames has lower-case patterns for files, wherever they are. SettingsPaths has absolute files
	// and folders, which may start with a $VARIABLE. SettingsCommands has the first words of commands.
	SettingsNames, SettingsPaths, SettingsCommands []string
	// Notes lists, with spaces between them, the agent's own notes in the home folder. It may overwrite those freely.
	Notes string
	// ReportsPrompts is set if each prompt reaches the gate as a call of its own.
	ReportsPrompts bool
	// Meter is nil if the agent's spending cannot be counted.
	Meter *meter.Format
}

// profile returns the zero profile for an unknown agent.
func (g *Gate) profile(title string) Profile {
	if i := slices.IndexFunc(g.cfg.Agents, func(p Profile) bool { return p.Title == title }); i >= 0 {
		return g.cfg.Agents[i]
	}
	return Profile{}
}

func (g *Gate) agentNotes() (notes string) {
	for _, p := range g.cfg.Agents {
		notes += " " + p.Notes
	}
	return notes
}
