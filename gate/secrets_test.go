package gate_test

import (
	"encoding/json"
	"testing"

	"assent/gate"
)

func (tm team) log() string {
	text, err := json.Marshal(tm.Entries(""))
	tm.Must(err)
	return string(text)
}

func TestPasswordsReachNeitherTheCardNorTheLog(t *testing.T) {
	t.Parallel()
	tm := newRepo(t)
	tm.sh("git commit --allow-empty -m 'Use PGPASSWORD=hunter2 in tests'")
	tm.write("config/assent/rules.yaml", `rules:
  - {id: file, tool: Write, ask: agent-tool-call, slots: {action: write}}
  - {id: user, tool: add_user, ask: agent-tool-call, slots: {action: "add {input.user} with {input.auth.password}"}}`)
	tool := func(name, input string) gate.Call {
		return gate.Call{Dir: tm.project, Tool: name, Input: json.RawMessage(input)}
	}
	for _, c := range []struct {
		call gate.Call
		want []string
	}{
		{tm.bash("PGPASSWORD=hunter2 make deploy"), []string{"PGPASSWORD=*** make deploy"}},
		{tm.bash("git push origin HEAD:topic"), []string{"Use PGPASSWORD=*** in tests"}},
		{gate.Call{Dir: tm.project, Slash: "cycle", Arguments: "try curl -u me:hunter2 first"}, []string{"me:*** first"}},
		{tool("Write", `{"file_path": "a", "content": "PORT=1\nPASSWORD=\"hunter2\"\nrm -rf a && b"}`), []string{`PORT=1\nPASSWORD=\"***\"\nrm -rf a && b`}},
		{
			tool("add_user", `{"user": "ann", "auth": {"password": "hunter2", "max_tokens": 1.50}, "args": ["--token", "hunter2", "-f"],
				"env": [{"name": "API_KEY", "value": "hunter2"}, {"name": "MODE", "value": "wipe"}], "secret": "prod-db", "token": "$(reboot)"}`),
			[]string{"add ann with ***", `"password": "***"`, "1.50", `"--token"`, `"-f"`, `"wipe"`, "prod-db", "$(reboot)"},
		},
	} {
		verdict := tm.hook(tm.Ctx, c.call)
		card := tm.developer.NextCard()
		wantText(t, card.Text, append(c.want, "!hunter2")...)
		card.Tap("Approve")
		wantDecision(t, <-verdict, gate.Approved)
	}
	wantText(t, tm.log(), "PGPASSWORD=***", "hmac-sha256:", "!hunter2")
}

func TestApprovalOfOnePasswordDoesNotCoverAnother(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	id := refusedForAScan(t, tm, "PASSWORD=one make deploy")
	tm.developer.Scan(tm.Result(id).Step.URL).Tap("Approve")
	if other := refusedForAScan(t, tm, "PASSWORD=two make deploy"); other == id {
		t.Error("the two calls share a transaction")
	}
	wantDecision(t, <-tm.run("PASSWORD=one make deploy"), gate.Approved)
}
