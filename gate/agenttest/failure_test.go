//go:build agents

package agenttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/approval/client"
)

// Claude Code before 2.1.295 ignores onFailure, as any version does when the key is taken out.
func TestMissingGateStopsClaudeCodeWithoutOnFailure(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, claude)
	l.run("assent", "gate", "install", "claude")
	settings, err := os.ReadFile(filepath.Join(l.home, ".claude/settings.json"))
	must(t, err)
	l.write(".claude/settings.json", strings.NewReplacer(`"onFailure": "block",`, "", "/home/bin/assent", "/home/bin/gone").Replace(string(settings)))

	wantText(t, l.prompt("Push it.", claude.run(push)).results(1)[0].text, "The Assent gate failed")
	l.wantPushed(false)
}

func TestBrokenGateStopsTheCall(t *testing.T) {
	t.Parallel()
	for fault, script := range map[string]string{"missing": "", "killed": "#!/bin/sh\nkill -KILL $$\n"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			forEach(t, []agent{copilot, opencode}, func(t *testing.T, a agent) {
				l := newLaptop(t, a)
				program := filepath.Join(l.home, "assent")
				l.run("cp", "/home/bin/assent", program)
				l.run(program, "gate", "install", a.harness)
				must(t, os.Remove(program))
				if script != "" {
					must(t, os.WriteFile(program, []byte(script), 0o700))
				}

				wantText(t, l.prompt("Push it.", a.run(push)).results(1)[0].text, "The Assent gate failed")
				l.wantPushed(false)
			})
		})
	}
}

// The gate runs under a shell, and must still hear that the person has interrupted the call.
func TestEscapeInClaudeCodeWithdrawsTheQuestion(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	l := people.gated(t, claude)
	l.write(".claude.json", encode(arguments{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  arguments{"approved": []string{"dummy"}},
		"projects":               arguments{l.project: arguments{"hasTrustDialogAccepted": true}},
	}))
	s := l.atTerminal(claudeProgram+" 'Push it.' --allowedTools Bash", claude.run(push))
	people.card(s, people.developer)

	_, err := s.keyboard.Write([]byte("\x1b"))
	must(t, err)

	people.wantWithdrawn(s)
}

// wantWithdrawn waits for the only transaction to end, and checks that the gate cancelled it.
func (people team) wantWithdrawn(s *session) {
	s.t.Helper()
	result, err := people.Client("cli").Wait(s.ended, people.transaction(s.t), nil)
	must(s.t, err)
	if result.Reason == nil || *result.Reason != client.Cancelled {
		s.t.Errorf("the transaction ended as %+v", result)
	}
	s.wantPushed(false)
}

func TestDoctorReadsEachAgentsVersion(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		l := newLaptop(t, a)
		l.join(newTeam(t))
		l.env = append(l.env, "PATH="+filepath.Dir(claudeProgram)+":"+filepath.Dir(opencodeProgram)+":"+modules+"/.bin:"+os.Getenv("PATH"))
		l.run("assent", "gate", "install", a.harness)
		report, _ := l.execute("assent", "doctor") // it fails for the agents that have no gate
		wantText(t, report, "ok    login")
		if strings.Contains(report, "or later") {
			t.Errorf("a version was not read, or not accepted:\n%s", report)
		}
	})
}
