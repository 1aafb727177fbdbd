package server_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/audit"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

const notLoaded = "the policy is not loaded"

// A watched host follows a policy file.
type watched struct {
	*servertest.Host
	path string
}

func watch(t *testing.T, options ...servertest.Option) watched {
	t.Helper()
	t.Parallel()
	path := filepath.Join(t.TempDir(), "policy.yaml")
	return watched{servertest.New(t, append(options, func(c *server.Config) {
		if err := os.WriteFile(path, c.Policy, 0o600); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		c.PolicyPath, c.PolicySaved = path, info.ModTime()
	})...), path}
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(servertest.Policy) }

// save replaces the file, as an editor does.
func (h watched) save(text string) {
	h.Must(os.WriteFile(h.path+"~", []byte(text), 0o600))
	h.Must(os.Rename(h.path+"~", h.path))
}

func (h watched) awaitLoad(text string) { h.WaitForLog("hash=" + hash(text)) }

func (h watched) loads() (hashes []string) {
	for _, e := range h.Entries("") {
		if e.Event == "policy_loaded" {
			hashes = append(hashes, e.PolicyHash)
		}
	}
	return hashes
}

func TestAPendingTransactionKeepsItsWordingAndSteps(t *testing.T) {
	h := watch(t)
	before := h.AskToPush("main")
	card := h.Phone("developer").NextCard()
	next := edited("wants to push", "would upload", "matches: [main]", "matches: [trunk]")
	h.save(next)
	h.awaitLoad(next)

	card.Tap("Approve")
	if card = h.Phone("reviewer").NextCard(); !strings.Contains(card.Text, "wants to push") {
		t.Errorf("the second step is asked:\n%s", card.Text)
	}
	card.Tap("Approve")
	h.WantOutcome(before, client.Confirmed, "")

	after := h.AskToPush("main")
	if card = h.Phone("developer").NextCard(); !strings.Contains(card.Text, "would upload") {
		t.Errorf("a new transaction is asked:\n%s", card.Text)
	}
	card.Tap("Approve")
	h.WantOutcome(after, client.Confirmed, "")
	if got, want := h.loads(), []string{hash(servertest.Policy), hash(next)}; !slices.Equal(got, want) {
		t.Errorf("the log has the policies %v, want %v", got, want)
	}
}

func TestARemovedPersonCanNoLongerAnswer(t *testing.T) {
	h := watch(t)
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	card := h.Phone("translator").NextCard()
	next := edited("  translator: {telegram: 1004, language: ru}\n", "", ", translator]", "]")
	h.save(next)
	h.awaitLoad(next)

	card.Tap("Одобрить")
	h.Phone("reviewer").NextCard().Tap("Approve")
	refused := slices.ContainsFunc(h.Entries(id), func(e audit.Entry) bool { return e.Event == "refused" && e.Account == "1004" })
	if outcome := h.Result(id).Outcome; outcome != client.Pending || !refused {
		t.Fatalf("with one approval of two it is %s: %v", outcome, h.Events(id))
	}
	h.Phone("manager").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
}

func TestABadFileKeepsTheOldPolicyAndSaysWhyOnce(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(watched){
		"peeple":             func(h watched) { h.save(edited("\npeople:", "\npeeple:")) },
		"empty":              func(h watched) { h.save("") },
		"no such file":       func(h watched) { h.Must(os.Remove(h.path)) },
		"not a regular file": func(h watched) { h.Must(os.Remove(h.path)); h.Must(os.Mkdir(h.path, 0o700)) },
	} {
		t.Run(cause, func(t *testing.T) {
			h := watch(t)
			spoil(h)
			h.WaitForLog(notLoaded)
			if !strings.Contains(strings.ReplaceAll(h.Log(), h.path, ""), cause) {
				t.Error("the log does not name the cause")
			}
			id := h.AskToPush("topic")
			h.Phone("developer").NextCard().Tap("Approve")
			h.WantOutcome(id, client.Confirmed, "")

			mended := servertest.Policy + "# mended\n"
			h.Must(os.RemoveAll(h.path))
			h.save(mended)
			h.awaitLoad(mended)
			if complaints := strings.Count(h.Log(), notLoaded); complaints != 1 || len(h.loads()) != 2 {
				t.Errorf("%d complaints, and the policies %v", complaints, h.loads())
			}
		})
	}
}

// Kubernetes updates a ConfigMap by pointing a link at a new folder.
func TestALinkThatIsPointedElsewhereIsFollowed(t *testing.T) {
	h := watch(t)
	for _, text := range []string{servertest.Policy + "# one\n", servertest.Policy + "# two\n"} {
		target := filepath.Join(t.TempDir(), "policy.yaml")
		h.Must(os.WriteFile(target, []byte(text), 0o600))
		h.Must(os.Symlink(target, h.path+"~"))
		h.Must(os.Rename(h.path+"~", h.path))
		h.awaitLoad(text)
	}
}

func TestAnEditOutlastsAnOutageOfTheDatabase(t *testing.T) {
	link := pgtest.Proxy(t, pgtest.URL(t))
	h := watch(t, servertest.WithDatabase(link.URL()))
	link.Cut()
	next := servertest.Policy + "# edited\n"
	h.save(next)
	h.WaitForLog("waits for the database")
	link.Restore()
	h.awaitLoad(next)
}
