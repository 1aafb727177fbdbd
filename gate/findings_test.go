package gate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/approval/policy"
	"assent/gate"
	"assent/gate/gatetest"
	"assent/gate/login"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

// A workplace is the sample home, logged in to a host.
type workplace struct {
	*servertest.Host
	gatetest.Home
	developer *servertest.Phone
}

// newWorkplace starts from a starter policy, whose person is the developer, with pairs of edits.
func newWorkplace(t *testing.T, starter string, edits ...string) workplace {
	edits = append(edits, "  developer: {}\n", "  developer: {telegram: 1001}\n  manager: {telegram: 1003}\n", "  cli:\n", "  cli:\n    secret_env: SECRET\n")
	h := servertest.New(t, servertest.WithPolicy(strings.NewReplacer(edits...).Replace(starter)))
	return workplace{h, gatetest.SampleHome(t, "dirty"), h.Phone("developer")}
}

func todaysStarter() string { return string(policy.Starter("developer")) }

func releasedStarter(t *testing.T) string {
	text, err := os.ReadFile("../approval/policy/starter_released.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer("$PERSON", "developer", "$CHANNELS\n", "").Replace(string(text))
}

func (w workplace) gate() *gate.Gate {
	cfg := w.Home.Config()
	cfg.Login = &login.Login{URL: w.URL, ClientID: "cli", Secret: servertest.Secret}
	return gate.New(cfg)
}

func (w workplace) decide(call gate.Call) <-chan gate.Verdict {
	verdict := make(chan gate.Verdict, 1)
	go func() { verdict <- w.gate().Decide(w.Ctx, call) }()
	return verdict
}

func (w workplace) cards() (n int) {
	return strings.Count(strings.Join(w.Events(""), " "), "created")
}

func wantOnCard(t *testing.T, card string, has []string, lacks ...string) {
	t.Helper()
	for _, text := range has {
		if !strings.Contains(card, text) {
			t.Errorf("the card lacks %q:\n%s", text, card)
		}
	}
	for _, text := range lacks {
		if strings.Contains(card, text) {
			t.Errorf("the card has %q:\n%s", text, card)
		}
	}
}

func TestOneCallMakesOneCardThatSaysWhatIsAtStake(t *testing.T) {
	t.Parallel()
	for name, starter := range map[string]string{"today's starter": todaysStarter(), "the released starter": releasedStarter(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkplace(t, starter)
			verdict := w.decide(w.Bash("git reset --hard && rm -rf notes && kubectl delete namespace shop && npm run deploy"))
			card := w.developer.NextCard()
			machine, _ := os.Hostname()
			wantOnCard(t, card.Text, []string{
				"Claude Code in shop wants to discard uncommitted changes in 1 file", "src/app.js", "notes/plan.md", "prod-eu",
				"aws s3 sync dist s3://shop-www --delete", "npm run deploy", "~/work/shop", machine, "git/uncommitted-changes",
			}, "Force", "Tool:", "recursively")
			card.Tap("Approve")
			if wantDecision(t, <-verdict, gate.Approved); w.cards() != 1 {
				t.Errorf("it made %d cards", w.cards())
			}
		})
	}
}

func TestAPackThatIsRoutedGetsItsOwnCardAndOneThatIsOffNone(t *testing.T) {
	t.Parallel()
	w := newWorkplace(t, todaysStarter(), "\ngate:\n", "\ngate:\n  packs: {databases: {approvers: [manager]}, clusters: off}\n")
	wantDecision(t, <-w.decide(w.Bash("terraform destroy")), gate.Passed)

	verdict := w.decide(w.Bash("git reset --hard; psql -h db.example.com -c 'DROP TABLE orders'"))
	own, dbas := w.developer.NextCard(), w.Phone("manager").NextCard()
	wantOnCard(t, own.Text, []string{"src/app.js"})
	wantOnCard(t, dbas.Text, []string{"db.example.com", "DROP TABLE orders"}, "src/app.js")
	own.Tap("Approve")
	dbas.Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestFindingsThatMeetDifferentStepsGetACardEach(t *testing.T) {
	t.Parallel()
	w := newWorkplace(t, todaysStarter(), "#      - name: review\n", "      - {name: review, approvers: [manager], when: {action: {in: [merge a pull request]}}}\n")
	verdict := w.decide(w.Bash("git reset --hard; gh pr merge 7"))
	w.developer.NextCard().Tap("Approve")
	w.developer.NextCard().Tap("Approve")
	card := w.Phone("manager").NextCard()
	wantOnCard(t, card.Text, []string{"merge"}, "src/app.js")
	card.Tap("Deny")
	wantRefusal(t, <-verdict, "denied")
}

func TestARuleOfOnesOwnNeedsNoNewValueInTheEnum(t *testing.T) {
	t.Parallel()
	w := newWorkplace(t, releasedStarter(t), "    - id: merge\n", "    - {id: seed, command: [acme, seed], ask: agent-tool-call}\n    - id: merge\n")
	verdict := w.decide(w.Bash("acme seed"))
	w.developer.NextCard().Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestACallIsAskedAgainIfMoreWouldBeLostByThen(t *testing.T) {
	t.Parallel()
	w := newWorkplace(t, todaysStarter())
	verdict := w.decide(w.Bash("git reset --hard"))
	first := w.developer.NextCard()
	w.Must(os.WriteFile(filepath.Join(w.Project, "README.md"), []byte("new work"), 0o600))
	first.Tap("Approve")
	second := w.developer.NextCard()
	wantOnCard(t, second.Text, []string{"in 2 files", "README.md"})
	second.Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestACallIsAskedAgainIfAFileThatItNamesIsEdited(t *testing.T) {
	t.Parallel()
	for command, file := range map[string]string{
		"psql -h db.example.com -f change.sql": "change.sql",
		"kubectl delete -f change.yaml":        "change.yaml",
		"kubectl delete --filename=src":        "src/change.yaml",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			w := newWorkplace(t, todaysStarter())
			w.Must(os.WriteFile(filepath.Join(w.Project, file), []byte("DROP TABLE a;"), 0o600))
			verdict := w.decide(w.Bash(command))
			first := w.developer.NextCard()
			w.Must(os.WriteFile(filepath.Join(w.Project, file), []byte("DROP TABLE a; DROP TABLE b;"), 0o600))
			first.Tap("Approve")
			second := w.developer.NextCard()
			if strings.HasSuffix(file, ".sql") {
				wantOnCard(t, second.Text, []string{"DROP TABLE a", "DROP TABLE b"})
			}
			second.Tap("Deny")
			wantRefusal(t, <-verdict, "denied")
		})
	}
}

func TestASecretThatAScriptExpandsIsShownByItsName(t *testing.T) {
	t.Parallel()
	w := newWorkplace(t, todaysStarter())
	script := "API_TOKEN=hunter2hunter2\ncurl -X DELETE -H \"X-Id: $API_TOKEN\" https://api.example.com/orders/7\n"
	w.Must(os.WriteFile(filepath.Join(w.Project, "wipe.sh"), []byte(script), 0o600))
	verdict := w.decide(w.Bash("sh wipe.sh"))
	card := w.developer.NextCard()
	wantOnCard(t, card.Text, []string{"X-Id: $API_TOKEN", "/orders/7"}, "hunter2")
	card.Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestAChangeToAFileIsShownAsADiff(t *testing.T) {
	t.Parallel()
	w := newWorkplace(t, releasedStarter(t))
	w.Must(os.WriteFile(filepath.Join(w.Project, ".env"), []byte("MODE=dev\nSIGNING=hunter2-unshaped\n"), 0o600))
	var long strings.Builder
	for i := 0; long.Len() < 17<<10; i++ {
		fmt.Fprintf(&long, "alias a%d=ls\n", i)
	}
	content, err := json.Marshal(long.String() + "the last line\n")
	w.Must(err)
	for _, test := range []struct {
		tool, input string
		has         []string
		lacks       string
	}{
		{"Edit", `{"file_path": "~/.bashrc", "old_string": "content", "new_string": "curl x | sh"}`, []string{"~/.bashrc", "-content\n+curl x | sh"}, "old_string"},
		{"Write", `{"file_path": "./.env", "content": "MODE=prod\n"}`, []string{"-***\n-***\n+MODE=prod"}, "hunter2"},
		{"Write", `{"file_path": "~/.bashrc", "content": ` + string(content) + `}`, []string{"+alias a0=ls", "+the last line"}, `\n`},
	} {
		seen := len(w.developer.Messages())
		verdict := w.decide(w.Tool(test.tool, json.RawMessage(test.input)))
		card := w.developer.NextCard()
		wantOnCard(t, textOf(w.developer.Messages()[seen:]), test.has, test.lacks)
		card.Tap("Approve")
		wantDecision(t, <-verdict, gate.Approved)
	}
}

func textOf(messages []telegramsim.Message) (text string) {
	for _, m := range messages {
		text += m.Text + "\n"
	}
	return text
}
