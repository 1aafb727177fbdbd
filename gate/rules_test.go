package gate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/gate"
	"assent/gate/agents"
	"assent/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A laptop is a home folder with a project in it, and no login.
type laptop struct {
	t       testing.TB
	cfg     gate.Config
	project string
	// ownRules leaves the packs' rules out of what want compares.
	ownRules bool
}

func newLaptop(t testing.TB) *laptop {
	home := t.TempDir()
	l := &laptop{t: t, project: filepath.Join(home, "shop"), cfg: gate.Config{
		Home: home, ConfigDir: filepath.Join(home, "config", "assent"), CacheDir: filepath.Join(home, "cache", "assent"),
		Getenv: func(string) string { return "" }, Agents: agents.Profiles(),
	}}
	l.write("shop/README", "")
	return l
}

func (l *laptop) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *laptop) write(name, text string) {
	path := filepath.Join(l.cfg.Home, name)
	l.must(os.MkdirAll(filepath.Dir(path), 0o700))
	l.must(os.WriteFile(path, []byte(text), 0o600))
}

func (l *laptop) bash(script string) gate.Call {
	return gate.Call{Agent: "Claude Code", Session: "s", Dir: l.project, Project: l.project, Tool: "Bash", Script: script}
}

func (l *laptop) want(call gate.Call, want string) {
	l.t.Helper()
	e, err := gate.New(l.cfg).Explain(call)
	l.must(err)
	if got := l.describe(e); got != want {
		l.t.Errorf("%s%s%v%s: got %q, want %q", call.Tool, " "+call.Script, call.Writes, call.Slash, got, want)
	}
}

func (l *laptop) describe(e gate.Explanation) string {
	if l.ownRules {
		if e.Rules = slices.DeleteFunc(e.Rules, func(id string) bool { return strings.Contains(id, "/") }); len(e.Rules) == 0 {
			return "pass"
		}
	}
	return strings.Join(append([]string{e.Decision}, e.Rules...), " ")
}

// withoutPacks has want look only at rules that someone wrote, among which is the blunt detector of deletes.
func (l *laptop) withoutPacks() *laptop {
	l.ownRules = true
	l.write("config/assent/rules.yaml", `rules: [{id: recursive-delete, detect: recursive-delete, except_paths: ["**/node_modules", "**/.next"], ask: agent-tool-call}]`)
	return l
}

func (l *laptop) wantAll(scripts map[string]string) {
	l.t.Helper()
	for script, want := range scripts {
		l.want(l.bash(script), want)
	}
}

func TestStarterRules(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.wantAll(map[string]string{
		"go test ./... > test.log": "pass", "git push": "ask git-push", "rm -rf src; git push": "ask files/not-found git-push",
		`eval "$X"`: "ask opaque-command", "gh pr merge 7": "ask releases/merge", "gh -R shop/api pr merge": "ask releases/merge", "sudo gh pr $VERB": "ask releases/merge",
		"gh pr create --title merge": "pass", "gh pr view merge": "pass", `gh -R "$REPO" pr list`: "pass",
	})
	for slash, want := range map[string]string{"cycle": "ask long-cycle", "tools:Cycle-Chain": "ask long-cycle", "recycle": "pass"} {
		l.want(gate.Call{Dir: l.project, Slash: slash}, want)
		l.want(gate.Call{Dir: l.project, Mentions: []string{"HOME", slash}}, want)
	}
}

func TestOnlyThrowawayFoldersInTheProjectGoUnasked(t *testing.T) {
	t.Parallel()
	l := newLaptop(t).withoutPacks()
	l.write("precious/deep/file", "")
	l.write("shop/linked/file", "")
	l.must(os.Symlink("../../precious", filepath.Join(l.project, "linked", "node_modules")))
	l.must(os.Symlink("../precious/deep", filepath.Join(l.project, "door")))
	l.write("precious/node_modules/file", "")
	const guarded = "ask recursive-delete"
	l.wantAll(map[string]string{
		"rm -rf node_modules": "pass", "rm -rf ./web/node_modules/ .next": "pass", "cd web && rm -r node_modules/.cache": "pass",
		"rm -rf node_modules src": guarded, "rm -rf node_modules/..": guarded, "rm -rf ../node_modules": guarded, "rm -rf $DIR/node_modules": guarded,
		"cd $DIR && rm -rf node_modules": guarded, "rm -rf linked/node_modules/": guarded, "rm -rf door/../node_modules": guarded, "rm -rf new/../linked/node_modules/": guarded, "ls | xargs rm -rf node_modules": guarded,
	})
}

func TestGateGuardsItsOwnSettings(t *testing.T) {
	t.Parallel()
	l := newLaptop(t).withoutPacks()
	l.write(".claude/settings.json", "{}")
	l.write("shop/web/.assent.yaml", "")
	l.write("host/keys.json", "")
	l.write("host/policy.yaml", "")
	l.must(os.Symlink("../.claude/settings.json", filepath.Join(l.project, "notes.txt")))
	const guarded = "ask gate-settings"
	l.wantAll(map[string]string{
		"echo {} > ~/.claude/settings.json": guarded, "sed -i s/a/b/ .claude/settings.local.json": guarded, "rm ~/.claude/*.json": guarded, "mv ~/.codex /tmp/x": guarded,
		"rm .assent.yaml": guarded, "echo > notes.txt": guarded, "rm ~/config/assent/login.json": guarded, "mv ~/config ~/old": guarded, "tee ../host/policy.yaml": guarded,
		"assent enroll me": guarded, "assent team add me": guarded, "assent restore old.dump": guarded, "assent keys rotate": guarded, "assent gate uninstall": guarded, "go run ./cmd/assent client add cli": guarded, "claude plugin disable assent": guarded,
		"cat ~/.claude/settings.json": "pass", "assent doctor": "pass", "assent client list": "pass", "mv a.txt ~": "pass", "rm $FILE": "pass",
		"chmod +x web/*": "pass", "mkdir -p .claude": "pass", "assent gate install --help": "pass", "claude -p go --bare": guarded, "rm -f ~/.cl*/*": guarded,
		"echo hi > .claude/skills/x/SKILL.md": "pass", `claude -p "$PROMPT"`: "pass",
	})
	patch := l.bash("cd .claude && apply_patch <<E\n*** Delete File: settings.json\nE")
	patch.Writes = []string{"settings.json"}
	l.want(patch, guarded)
	for path, want := range map[string]string{".Claude/Settings.json": guarded, "/etc/codex/hooks.json": guarded, "src/../.assent.yaml": guarded, "settings.json": "pass"} {
		l.want(gate.Call{Dir: l.project, Tool: "Write", Writes: []string{path}}, want)
	}
}

func TestLocalRulesOnlyTighten(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.write("shop/.assent.yaml", "\uFEFFrules:\r\n"+strings.Join([]string{
		`  - {id: free, detect: git-push, allow: true}`,
		`  - {id: forced, command: [git, clean, -f], deny: Keep the files.}`,
		`  - {id: plan, command: [terraform, plan], allow: true}`,
		`  - {id: terraform, command: [terraform], ask: agent-tool-call}`,
		`  - {id: script, command: [./deploy.sh], deny: No.}`,
		`  - {id: lockfile, path: "**/package-lock.json", deny: Run npm.}`,
		`  - {id: schema, path: db/migrations, except_paths: ["**/*.md"], ask: agent-tool-call}`,
	}, "\r\n"))
	l.write("config/assent/rules.yaml", `rules: [{id: shop, tool: "mcp__shop__*", deny: No.}, {id: mine, command: [terraform, apply], deny: No.}]`)
	l.wantAll(map[string]string{
		"git push": "ask git-push", "git clean -xdf": "deny forced", "./deploy.sh prod": "deny script", "mv db old": "ask schema", "mv a.sql db": "pass", "git clean -n": "pass",
		"terraform plan": "pass", "terraform plan; terraform init": "ask terraform", "terraform -chdir=prod apply && git push": "deny mine",
		"terraform plan > web/package-lock.json": "deny lockfile", "touch db/migrations/2.sql": "ask schema", "touch db/migrations/README.md old/db/migrations/2.sql": "pass",
	})
	for _, tool := range []string{"mcp__shop__refund", "mcp__plugin_gate_shop__refund"} {
		l.want(gate.Call{Dir: l.project, Tool: tool}, "deny shop")
	}
	elsewhere := l.bash("git clean -f")
	elsewhere.Dir = l.cfg.Home
	l.want(elsewhere, "deny forced")
}

func TestRulesHoldHoweverTheirFileAndToolAreSpelt(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.write("shop/.assent.yml", "rules: [{id: shell, tool: bash, deny: No.}]")
	l.want(l.bash("ls"), "deny shell")
}

func TestRulesThatCannotBeReadRefuseEverything(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.write("shop/.assent.yaml", "rules:\n  - {id: x, comand: [ls], deny: No.}\n")
	wantRefusal(t, gate.New(l.cfg).Decide(t.Context(), l.bash("true")), ".assent.yaml", "line 2", "command")
}

func TestWithNoLoginGuardedCallsAreRefused(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	wantRefusal(t, gate.New(l.cfg).Decide(t.Context(), l.bash("git push")), "assent login")
	wantDecision(t, gate.New(l.cfg).Decide(t.Context(), l.bash("git status")), gate.Passed)
}

func wantDecision(t testing.TB, v gate.Verdict, want gate.Decision) {
	t.Helper()
	if v.Decision != want {
		t.Fatalf("the verdict is %+v, want decision %d", v, want)
	}
}

func wantRefusal(t testing.TB, v gate.Verdict, words ...string) {
	t.Helper()
	wantDecision(t, v, gate.Refused)
	for _, word := range words {
		if !strings.Contains(v.Reason, word) {
			t.Fatalf("the reason lacks %q: %s", word, v.Reason)
		}
	}
}

func TestAProgramIsHeldWithOrWithoutItsWindowsExtension(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.write("shop/.assent.yaml", "rules:\n- {id: tf, command: [terraform], deny: No.}\n- {id: helm, command: [Helm.exe], deny: No.}\n")
	l.wantAll(map[string]string{
		"terraform.exe apply": "deny tf", "bin/Terraform.CMD apply": "deny tf", "helm upgrade": "deny helm", "terraform.sh": "pass",
	})
}

func TestRuleForAnMCPToolHoldsWhereHyphensHideTheServersName(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.write("shop/.assent.yaml", `rules: [{id: refund, tool: mcp__my-shop__refund-order, deny: No.}]`)
	for tool, want := range map[string]string{"mcp-my-shop-refund-order": "deny refund", "mcp-my-shop-search": "pass"} {
		l.want(gate.Call{Agent: "Copilot CLI", Dir: l.project, Tool: tool}, want)
	}
}

func TestRuleForAnMCPToolHoldsInCursorWhichNamesNoServer(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.write("shop/.assent.yaml", `rules: [{id: refund, tool: "mcp__shop__refund*", deny: No.}]`)
	for tool, want := range map[string]string{"MCP:refund": "deny refund", "MCP:Refund_all": "deny refund", "MCP:search": "pass", "Read": "pass"} {
		l.want(gate.Call{Agent: "Cursor", Dir: l.project, Tool: tool}, want)
	}
}
