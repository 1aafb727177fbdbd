package rule_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"assent/approval/policy"
	"assent/gate/rule"
	"assent/gate/shell"
)

// outcome is "yes", "maybe" or "no", for the last command of a script or for a tool call.
func outcome(t *testing.T, body, call string) string {
	t.Helper()
	if !strings.Contains(body, "allow:") {
		body += ", deny: No."
	}
	rules, err := policy.ParseRules([]byte("rules: [{id: r, " + body + "}]"))
	if err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	var s rule.Subject
	if tool, input, ok := rule.ToolExample(call); ok {
		s.Tool, s.Input = tool, input
	} else {
		commands := shell.Read(call, shell.Env{Dir: t.TempDir()})
		s.Command = commands[len(commands)-1]
	}
	switch m, ok := rule.Matches(t.Context(), rules[0], s); {
	case !ok:
		return "no"
	case !m.Definite:
		return "maybe"
	}
	return "yes"
}

type outcomes struct{ yes, maybe, no []string }

func TestRulesMatchEverySpelling(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]outcomes{
		"command: [curl, -X, DELETE]": {
			yes:   []string{"curl -X DELETE u", "curl u -X DELETE", "curl -sXDELETE $URL"},
			maybe: []string{"curl -X $METHOD u"},
			no:    []string{"curl $URL", `curl -H "Authorization: $TOKEN" "$API/x"`, "curl -X GET $URL"},
		},
		"command: [git, push, --force, origin]": {
			yes:   []string{"git push --force origin", "git -C x push origin --force"},
			maybe: []string{"git push $FLAGS origin", "git push --force $REMOTE"},
			no:    []string{"git push origin", "git push --force fork"},
		},
		"command: [git, clean, -f]":  {yes: []string{"git clean -xdf"}, maybe: []string{"git clean $FLAGS"}, no: []string{"git clean -n"}},
		"command: [rm, -r, build]":   {yes: []string{"rm build -r"}, maybe: []string{"rm -r dist $MORE"}},
		`command: [go, test, "..."]`: {yes: []string{"go test ..."}, no: []string{"go test x"}},
		"match: curl -X|--request=DELETE|PUT, valued: -H": {
			yes:   []string{"curl u -X DELETE", "curl -XPUT u", "curl -sSXDELETE u", "curl -sX delete u", "curl --request=DELETE u", "CURL.exe -request PUT"},
			maybe: []string{`curl -X "$METHOD" u`, "curl -X DEL$REST u"},
			no:    []string{"curl $URL", "curl -X GET $URL", "curl -x DELETE", "curl -H -XDELETE", "curl -HXDELETE", "curl -X G$REST", "curl -- -X DELETE"},
		},
		"match: terraform apply -destroy, style: single-dash, unless: -h": {
			yes:   []string{"terraform -chdir=x apply -destroy", "terraform apply --destroy=true -refresh"},
			maybe: []string{"terraform apply -destroy=$D", "terraform $VERB -destroy"},
			no:    []string{"terraform apply -destroy=false", "terraform plan -destroy", "terraform apply -destroy -h"},
		},
		"match: kubectl delete, valued: -n, switches: -A, unless: --dry-run": {
			yes: []string{
				"kubectl -n x delete ns", "kubectl --other x delete", "kubectl --other delete", "kubectl delete --dry-run=none", "kubectl delete --dry-run=$D",
				"kubectl delete --dry-run --dry-run=false", "kubectl delete --dry-run --no-dry-run", "kubectl delete --dry-run false", "kubectl delete -n --dry-run",
			},
			maybe: []string{"kubectl $VERB ns"},
			no:    []string{"kubectl -n delete get", "kubectl -A get delete", "kubectl get $KIND", "kubectl --other $X get", "kubectl delete x --dry-run=client"},
		},
		"match: aws * delete-*":        {yes: []string{"aws rds delete-db", "aws $SERVICE delete-$WHAT"}, maybe: []string{"aws rds $VERB"}, no: []string{"aws s3 ls delete-me", "aws s3 get-$X"}},
		"match: gcloud ... delete":     {yes: []string{"gcloud delete", "gcloud a b c delete x"}, no: []string{"gcloud a describe $NAME", "gcloud a list --filter=delete"}},
		"match: shopctl db flush":      {maybe: []string{"shopctl db $TASK"}, no: []string{"shopctl $A $B"}},
		"match: vercel $ !--help":      {yes: []string{"vercel", "vercel --scope shop"}, no: []string{"vercel ls", "vercel --help"}},
		"match: fly apps !list|status": {yes: []string{"fly apps destroy"}, no: []string{"fly apps", "fly apps list"}},
		"match: STAGE=prod* make": {
			yes: []string{"STAGE=production make", "export STAGE=prod; make", "env STAGE=prod make"}, maybe: []string{"STAGE=$1 make"}, no: []string{"make", "STAGE=dev make"},
		},
		"match: rsync --delete, unless: -n":                 {yes: []string{"rsync -avn --delete", "rsync --delete -name"}, no: []string{"rsync -n --delete"}},
		"match: rsync --delete, unless: -n, style: bundled": {no: []string{"rsync -avn --delete"}},
		"match: redis-cli, stdin: flush*":                   {yes: []string{"redis-cli <<E\nPING\nFLUSHALL\nE"}, no: []string{"redis-cli", "echo GET flush | redis-cli"}},
		"match: kubectl get, unless: ... secret, allow: true": {
			yes: []string{"kubectl get pods", "kubectl -n=x get pods"}, no: []string{"kubectl $VERB", "kubectl --other get delete", "kubectl get --other secret"},
		},
		"mcp: ... delete, unless: get": {
			yes: []string{"mcp__a__delete_b", "mcp__a__bDelete", "mcp__a__DNSDeleteRecord", "mcp_a_b-delete", "MCP:DELETE_B"},
			no:  []string{"mcp__delete__list", "mcp__a__deleted", "mcp__a__get_delete_marker", "delete_file {}", "x delete"},
		},
		"tool: mcp__shop__*, input: {order.state: paid|sent, amount: 1*}": {
			yes: []string{`mcp__shop__x {"order": [{"state": "new"}, {"state": "Paid"}], "amount": 1000000}`},
			no:  []string{`mcp__shop__x {"order": {"state": "paid"}}`, `mcp__shop__x {"state": "paid", "amount": 1}`},
		},
		"tool: mcp__shop__*, input: {to: test-*}, allow: true": {
			yes: []string{`mcp__shop__x {"to": ["test-1"]}`}, no: []string{`mcp__shop__x {"to": ["test-1", "all"]}`, "mcp__shop__x"},
		},
	} {
		for result, calls := range map[string][]string{"yes": want.yes, "maybe": want.maybe, "no": want.no} {
			for _, call := range calls {
				if got := outcome(t, body, call); got != result {
					t.Errorf("%s, on %s: got %s, want %s", body, call, got, result)
				}
			}
		}
	}
}

func TestShellCommandsAreFoundInAToolsInput(t *testing.T) {
	t.Parallel()
	for call, want := range map[string]string{
		`mcp__desktop-commander__start_process {"command": "rm -rf src"}`:   "rm -rf src",
		`mcp__aws__call_aws {"cli_command": "aws s3 rb s3://a"}`:            "aws s3 rb s3://a",
		`mcp__k8s__exec_in_pod {"command": ["sh", "-c", "rm -rf /data"]}`:   "sh -c 'rm -rf /data'",
		`mcp__tools__runCommand {"command": "git", "args": ["push", "-f"]}`: "git push -f",
		`mcp_shell_batch {"commands": ["a", "b c"]}`:                        "a\nb c",
		`MCP:run_bash {"script": "dropdb shop"}`:                            "dropdb shop",
		`mcp__chrome__execute_script {"script": "f(1)"}`:                    "",
		`mcp__mysql__execute {"command": "SELECT count(*) FROM a"}`:         "",
		`mcp__notes__create {"command": "rm -rf src"}`:                      "",
		`Task {"command": "rm -rf src"}`:                                    "",
	} {
		tool, input, _ := strings.Cut(call, " ")
		if got := rule.ToolScript(tool, json.RawMessage(input)); got != want {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
}

func TestExamplesThatComeOutWrongAreReported(t *testing.T) {
	t.Parallel()
	rules, err := policy.ParseRules([]byte(`rules:
- {id: first, match: a x, deny: No., examples: {ask: [a x], pass: [a]}}
- {id: second, match: a x|y, deny: No., examples: {ask: [a x, a y, a z], pass: ["true && a y"]}}`))
	if err != nil {
		t.Fatal(err)
	}
	want := `rule "second": the example "a x" is stopped by rule "first" instead
rule "second": the example "a z" passes, but is listed under ` + "`ask`" + `
rule "second": the example "true && a y" is stopped by rule "second", but is listed under ` + "`pass`"
	if got := fmt.Sprint(rule.CheckExamples(t.Context(), rules, shell.Env{Dir: t.TempDir()})); got != want {
		t.Errorf("got:\n%s", got)
	}
}
