package replay

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/policy"
	"assent/gate"
)

// missingFolder names a folder that is not there.
const missingFolder = "assent-replay-missing-folder"

// A group says how far today's verdict on a call can be trusted to be the verdict of its own day.
type group int

const (
	passed group = iota
	// asked and forbidden follow from the call itself.
	asked
	forbidden
	// askedByDisk and passedByDisk follow from files or a repository that may have changed since.
	askedByDisk
	passedByDisk
	// askedFolderGone and passedFolderGone are for a call whose working folder no longer exists.
	askedFolderGone
	passedFolderGone
)

type outcome struct {
	group   group
	reasons []gate.RuleReason
}

func outcomeOf(g *gate.Gate, call gate.Call) (outcome, error) {
	e, err := g.Explain(call)
	if err != nil {
		return outcome{}, err
	}
	folder, _ := os.Stat(call.Dir)
	switch gone := folder == nil; {
	case gone && len(e.Reasons) == 0:
		return outcome{group: passedFolderGone}, nil
	case gone:
		return outcome{askedFolderGone, e.Reasons}, nil
	case len(e.Reasons) == 0:
		return passOf(g, call)
	case !slices.ContainsFunc(e.Reasons, func(r gate.RuleReason) bool { return !dependsOnDisk(r) }):
		return outcome{askedByDisk, e.Reasons}, nil
	case e.Decision == "deny":
		return outcome{forbidden, e.Reasons}, nil
	}
	return outcome{asked, e.Reasons}, nil
}

// passOf finds out whether a command passed only on the evidence of today's disk, as git reset --hard
// does in a clean repository, by judging it again in a folder that can give no evidence.
func passOf(g *gate.Gate, call gate.Call) (outcome, error) {
	if call.Script == "" {
		return outcome{group: passed}, nil
	}
	project := cmp.Or(call.Project, call.Dir)
	call.Project, call.Dir = project, filepath.Join(project, missingFolder)
	call.Script = strings.ReplaceAll(call.Script, project, call.Dir)
	e, err := g.Explain(call)
	if slices.ContainsFunc(e.Reasons, dependsOnDisk) {
		return outcome{group: passedByDisk}, err
	}
	return outcome{group: passed}, err
}

// dependsOnDisk is true of what the gate found by looking at files or git, or by reading a script.
func dependsOnDisk(r gate.RuleReason) bool {
	rule, inPack := policy.PackRule(r.Rule)
	return len(r.Scripts) > 0 || inPack && rule.Detect == r.Rule
}
