package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func (m *machine) pipeToHook(harness, input string) *process {
	m.t.Helper()
	return m.start("sh", m.env[:2], "-c", `"$0" gate hook --harness "$1" <"$2"`, binary, harness, m.write("input.json", input))
}

func TestHookExitsAsHarnessesNeed(t *testing.T) {
	m := newMachine(t)
	bash := func(command string) string {
		return `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"` + command + `"}}`
	}
	m.pipeToHook("claude", bash("ls")).exits(0).stdout.lacks("{")
	m.pipeToHook("claude", bash("git push")).exits(0, `"permissionDecision":"deny"`, "login")
	m.pipeToHook("claude", bash("ls")+"x").exits(2, "not one valid JSON value").stdout.lacks("{", "JSON")
	m.pipeToHook("notepad", bash("ls")).exits(2, "unknown harness")
}

func TestCursorIsJudgedThroughClaudeCodesHook(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	m.assent("gate", "install", "claude").exits(0)
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	text, err := os.ReadFile(filepath.Join(m.dir, ".claude", "settings.json"))
	m.must(errors.Join(err, json.Unmarshal(text, &settings)))
	// Cursor hands over the payload by adding a here-document to the hook's command.
	shell := func(command string) *process {
		return m.start("/bin/sh", m.env[:2], "-c", fmt.Sprintf(`%s <<'END'
{"hook_event_name":"preToolUse","cursor_version":"3.32.4","workspace_roots":[%q],"tool_name":"Shell","tool_input":{"command":%q,"cwd":""}}
END`, settings.Hooks["PreToolUse"][0].Hooks[0].Command, m.dir, command))
	}
	shell("ls").exits(0).stdout.lacks("{")
	shell("git push").exits(0, `"permissionDecision":"deny"`, "login")
}

func TestCursorsTwoHooksMakeOneCardAndItsRepeatGoesOnWaiting(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(pricedPolicy)
	m.write(".assent.yaml", "rules: [{id: eval, command: [run-eval], ask: costly-run, slots: {run: eval, input_mtok: '1', output_mtok: '1', cost_usd: '5'}}]")
	hook := func(harness, id, timeout string) *process {
		payload := m.write(harness+id+".json", fmt.Sprintf(`{"hook_event_name":"preToolUse","cursor_version":"3.32.4","conversation_id":"c",
			"tool_use_id":%q,"workspace_roots":[%q],"tool_name":"Shell","tool_input":{"command":"run-eval"}}`, id, m.dir))
		return m.start("sh", m.env, "-c", `"$0" gate hook --harness "$1" --timeout "$2" <"$3"`, binary, harness, timeout, payload)
	}
	phone := h.Phone("developer")
	hook("cursor", "1", "2s").exits(0, `"permission":"deny"`, "repeat exactly the same call")

	own, borrowed := hook("cursor", "2", "1m"), hook("claude", "2", "1m")
	phone.NextCard().Tap("Approve")

	own.exits(0, `"permission":"allow"`)
	borrowed.exits(0, `"permissionDecision":"allow"`)
	if created := slices.DeleteFunc(h.Events(""), func(e string) bool { return e != "created" }); len(created) != 1 {
		t.Errorf("%d transactions were created", len(created))
	}
}

func TestOwnLoopExitsZeroOnlyIfAllMayRun(t *testing.T) {
	m := newMachine(t)
	const ls = `{"type":"tool_use","id":"a","name":"bash","input":{"command":"ls"}}`
	const push = `{"type":"tool_use","id":"b","name":"bash","input":{"command":"git push"}}`
	m.pipeToHook("anthropic", `{"content":[`+ls+`]}`).exits(0, `{"id":"a","decision":"pass"}`)
	m.pipeToHook("anthropic", `{"content":[`+ls+`,`+push+`]}`).exits(1, `{"id":"a","decision":"pass"}`, `{"id":"b","decision":"deny"`)
}
