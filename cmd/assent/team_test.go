package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assent/approval/policy"
	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
)

// A member has a phone, and a machine with nothing of the host's.
type member struct {
	*machine
	phone *telegramsim.Phone
}

func (r *reader) member(id int64, name string) member {
	m := &machine{t: r.t, ctx: r.ctx, dir: r.t.TempDir(), telegram: r.telegram}
	m.set("PATH="+filepath.Dir(binary)+":/usr/bin:/bin", "HOME="+m.dir, "GIT_CONFIG_NOSYSTEM=1")
	m.must(os.Mkdir(filepath.Join(m.dir, ".claude"), 0o700))
	m.write(".gitconfig", "[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n")
	m.start("sh", m.env, "-ec", `git init -q --bare remote.git; git init -q work; cd work; git remote add origin ../remote.git
		echo one >notes; git add notes; git commit -qm Begin; git branch feature; echo two >>notes`).exits(0)
	return member{m, r.phone(id, name)}
}

// agentRuns calls the hook that was installed for Claude Code, which judges a command and does not run it.
func (m member) agentRuns(command string) *process {
	m.t.Helper()
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	text, err := os.ReadFile(filepath.Join(m.dir, ".claude", "settings.json"))
	m.must(err)
	m.must(json.Unmarshal(text, &settings))
	m.write("call.json", fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`,
		filepath.Join(m.dir, "work"), command))
	return m.start("sh", m.env, "-c", settings.Hooks["PreToolUse"][0].Hooks[0].Command+" <call.json")
}

func (p *process) stillWaits() {
	p.m.t.Helper()
	select {
	case <-p.exited:
		p.m.t.Fatalf("it did not wait: %s", p)
	default:
	}
}

// onLoopback puts a free port of this machine in place of the guide's examples.
func (r *reader) onLoopback() {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	address := free.Addr().String()
	r.must(free.Close())
	own := strings.NewReplacer("assent.example.com:8443", address, "DNS:assent.example.com", "IP:127.0.0.1", ":8443", address)
	for i, script := range r.scripts {
		r.scripts[i] = own.Replace(script)
	}
}

// standInSudo runs a command as the test's user, and the host in the foreground where the service would be installed.
const standInSudo = `#!/bin/sh
program=$1; shift
[ "$1 $2" != "service install" ] || { shift 2; set -- serve "$@"; }
exec "$program" "$@"
`

// TestInstalledByTheGuideToATeam follows the same guide with the real sudo and systemd.
func TestGuideToATeam(t *testing.T) {
	r := follow(newMachine(t), "team.md")
	r.must(os.Chmod(r.write("sudo", standInSudo), 0o700))
	r.set("PATH=" + r.dir + ":" + filepath.Dir(binary) + ":" + os.Getenv("PATH"))
	r.setUpTeam(func() *process { return r.next("exec ") })
}

// setUpTeam follows the guide to a team, in which startHost takes the fourth step.
func (r *reader) setUpTeam(startHost func() *process) {
	const denied = `"permissionDecision":"deny"`
	t := r.t
	if steps := regexp.MustCompile(`(?m)^\*\*\d+\. `).FindAllString(r.page, -1); len(steps) != 10 {
		t.Errorf("the guide promises ten steps, and has %d", len(steps))
	}
	r.onLoopback()
	lead, ana, ben, chen, dara := r.member(1, "lead"), r.member(2, "ana"), r.member(3, "ben"), r.member(4, "chen"), r.member(5, "dara")

	r.next("").exits(0)
	host := startHost()
	r.enrol(lead.phone, host.stdout.await(linkPattern))
	host.stdout.await("Enrolled")
	adding := r.next("")
	for name, m := range map[string]member{"ana": ana, "ben": ben, "chen": chen, "dara": dara} {
		r.enrol(m.phone, adding.stdout.await(`(?s)as `+name+`,.*?`+linkPattern))
	}
	adding.exits(0, "ana is telegram:2", "dara is telegram:5")
	r.next("").exits(0, "A push to main", "The host has loaded it.")

	certificate, err := os.ReadFile(filepath.Join(r.dir, "cert.pem"))
	r.must(err)
	logIn, install := r.scripts[0], r.scripts[1]
	r.scripts = r.scripts[2:]
	for _, m := range []member{lead, ana, ben, chen, dara} {
		m.write("cert.pem", string(certificate))
		login := m.start("sh", m.env, "-ec", logIn)
		m.must(m.phone.Open(login.stderr.await(linkPattern)))
		m.answer(m.phone, login.stderr.await(`the code (\S+)\.\n`), "Confirm")
		login.exits(0)
		m.start("sh", m.env, "-ec", install).exits(0, "Claude Code: installed")
	}

	for command, local := range map[string]string{"git reset --hard": "uncommitted", "docker compose down -v": "volumes", "git push origin feature": "branch feature"} {
		call := ana.agentRuns(command)
		r.answer(ana.phone, local, "Approve")
		call.exits(0).stdout.lacks(denied)
		if seen := ben.phone.String(); strings.Contains(seen, local) {
			t.Errorf("a colleague was asked:\n%s", seen)
		}
	}

	pushing := lead.agentRuns("git push origin main")
	r.answer(lead.phone, "branch main", "Approve")
	r.answer(dara.phone, "branch main", "Deny")
	pushing.exits(0, denied, "dara")

	emil, later := r.phone(6, "emil"), r.next("")
	r.enrol(emil, later.stdout.await(linkPattern))
	later.exits(0, "Removed dara", "A push to live")
	dara.agentRuns("terraform apply").exits(0, denied, "login")

	applying := ana.agentRuns("terraform apply")
	r.answer(ana.phone, "terraform apply", "Approve")
	for _, phone := range []*telegramsim.Phone{lead.phone, ben.phone, chen.phone, emil} {
		if card := r.card(phone, "terraform apply"); !strings.Contains(card.Text, "Step 2 of 2: second approver") {
			t.Errorf("a colleague's card reads:\n%s", card.Text)
		}
	}
	applying.stillWaits()
	r.answer(emil, "terraform apply", "Approve")
	applying.exits(0).stdout.lacks(denied)
}

func TestTeamCommandsKeepTheFileAndTakeTurns(t *testing.T) {
	m := newMachine(t)
	file := m.write("real.yaml", string(policy.Starter("lead")))
	m.must(os.Chmod(file, 0o640))
	m.must(os.Symlink("real.yaml", filepath.Join(m.dir, "link.yaml")))
	m.assent("team", "add", "ana").exits(2, "there is no policy")
	m.set("ASSENT_POLICY=link.yaml")
	m.assent("team", "protect").exits(2, "link.yaml is unchanged", "assent team add")

	people := []string{"ana", "ben", "chen", "dara", "Zoe\u0308"}
	var adding []*process
	for _, person := range people {
		adding = append(adding, m.assent("team", "add", person, person))
	}
	for _, p := range adding {
		p.exits(0, "to people and to team", "No host is running", "enroll --all")
	}
	m.assent(slices.Concat([]string{"team", "add"}, people)...).exits(0, "Nothing to change")
	m.assent("team", "remove", "Zoë", "nobody").exits(0, "Removed Zoë from people, groups.team.", "nobody is not in the policy")
	m.assent("team", "protect").exits(0)
	m.assent("policy", "check", file).exits(0, "is valid")
	m.assent("policy", "explain", "cloud/deploy", "--policy", file, "--requester", "ana").exits(0, "2. second approver")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the file is now %v, %v", info, err)
	}
}

func TestTeamAddOnAHostWithNoBotPrintsSignInLinks(t *testing.T) {
	m := newMachine(t)
	m.set("DATABASE_URL="+pgtest.URL(t), "TELEGRAM_BOT_TOKEN=")
	m.serve().stdout.await(`team add NAME`)
	browser := m.signIn(m.assent("team", "add", "ana").exits(0).stdout.await(`(http\S+)`))
	if inbox := browser("/web/inbox"); !strings.Contains(inbox, "ana") {
		t.Errorf("the link leads to:\n%s", inbox)
	}
}
