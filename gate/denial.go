package gate

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A denial is kept so that an agent that repeats a call does not send its approvers another card.
// It can only refuse, so losing one only means that card.
//
// It lasts until the person types a new prompt. Git's own hooks and a user's own loop have no
// conversation in which that could be seen, so they ask every time.
type denial struct {
	Prompt string `json:"prompt"`
	Reason string `json:"reason"`
}

// keepDenials is how long after its last denial a conversation's folder may be cleared away.
const keepDenials = 7 * 24 * time.Hour

const notAskedAgain = " This call was denied earlier, so nobody was asked again, and nobody will be until the user sends a new message."

func (c Call) isPrompt() bool { return c.Typed && c.Tool == "" && c.Push == nil }

// seesNextPrompt reports whether the gate will learn of the next prompt in a call's conversation.
func (g *Gate) seesNextPrompt(c Call) bool {
	return c.Session != "" && (c.Prompt != "" || g.profile(c.Agent).ReportsPrompts)
}

// denialsDir is shared by a conversation and its subagents.
func (g *Gate) denialsDir(call Call) string {
	return filepath.Join(g.cfg.CacheDir, "denials", hash(call.Agent, call.Session))
}

// denialPath tells calls apart as an approval does, except that a call stays the same whatever
// happens on the disk. A push of other commits is another call: a note often asks for just that.
func (g *Gate) denialPath(j *judgement, asks []Ask) string {
	identity := []string{g.keyed(j.binding())}
	for _, ask := range asks {
		if slices.ContainsFunc(ask.hits, hit.isPush) {
			identity = append(identity, ask.Binding)
		}
	}
	return filepath.Join(g.denialsDir(j.call), hash(identity...))
}

func (g *Gate) earlierDenial(j *judgement, asks []Ask) (reason string, denied bool) {
	earlier, denied := readJSON[denial](g.denialPath(j, asks))
	return earlier.Reason, denied && earlier.Prompt == j.call.Prompt
}

func (g *Gate) rememberDenial(j *judgement, asks []Ask, reason string) {
	if j.call.Typed || !g.seesNextPrompt(j.call) {
		return
	}
	_ = writeJSON(g.denialPath(j, asks), denial{j.call.Prompt, reason})
	removeOlder(filepath.Dir(g.denialsDir(j.call)), keepDenials)
}

func (g *Gate) forgetDenials(call Call) { _ = os.RemoveAll(g.denialsDir(call)) }
