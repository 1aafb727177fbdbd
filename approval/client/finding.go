package client

import (
	"strconv"
	"strings"
)

// The slots with which a gate says what a call would do. The host adds them to each action that takes
// findings, along with agent, project, tool and target, and then writes the question itself.
const (
	// SlotFindings has the lines of [EncodeFindings], the most severe first.
	SlotFindings = "gate_findings"
	// SlotAtStake names what would be lost, one file, branch or stash to a line.
	SlotAtStake = "gate_at_stake"
	// These say where the call acts: a Kubernetes context, a cloud profile or project, a database, another machine.
	SlotCluster  = "gate_cluster"
	SlotCloud    = "gate_cloud"
	SlotDatabase = "gate_database"
	SlotServer   = "gate_server"
	// SlotPart is the part of the call that matters, if that is not all of it: a command, or an SQL statement.
	SlotPart = "gate_part"
	// SlotScript lists the project's scripts that lead to that part.
	SlotScript = "gate_script"
	// SlotChange is a change to files, as a diff.
	SlotChange  = "gate_change"
	SlotFolder  = "gate_folder"
	SlotMachine = "gate_machine"
	// SlotRules lists every rule that asks.
	SlotRules = "gate_rules"
)

// The findings of a push, which come with the slots remote, branch, force and commits.
const (
	PushBranch = "push/branch"
	PushRefs   = "push/refs"  // tags, or several refs
	PushForce  = "push/force" // it overwrites commits or moves a tag
	PushDelete = "push/delete"
)

// A Finding is one consequence of a call.
type Finding struct {
	// Rule is a pack's rule as "pack/id", a push, or the id of a user's rule.
	Rule string
	// Count is how many files, branches or the like are at stake, or 0.
	Count int
	// Words is the consequence that a project's or a person's own rule gives. The host does not know such
	// a rule, so it shows these as the caller's words.
	Words string
}

// EncodeFindings writes one finding to a line, with tabs between its fields.
func EncodeFindings(findings []Finding) string {
	oneField := strings.NewReplacer("\t", " ", "\n", " ")
	lines := make([]string, len(findings))
	for i, f := range findings {
		count := ""
		if f.Count > 0 {
			count = strconv.Itoa(f.Count)
		}
		lines[i] = strings.TrimRight(oneField.Replace(f.Rule)+"\t"+count+"\t"+oneField.Replace(f.Words), "\t")
	}
	return strings.Join(lines, "\n")
}

// DecodeFindings reads what [EncodeFindings] wrote.
func DecodeFindings(text string) (findings []Finding) {
	for line := range strings.Lines(text) {
		rule, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		count, words, _ := strings.Cut(rest, "\t")
		n, _ := strconv.Atoi(count)
		findings = append(findings, Finding{rule, max(n, 0), words})
	}
	return findings
}
