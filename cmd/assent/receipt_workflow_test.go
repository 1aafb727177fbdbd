package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"assent/approval/client"
	"assent/server/servertest"
)

const (
	headCommit   = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	hostileTitle = "\"; touch ran; ' $(touch ran) `touch ran` * --help -- touch ran <b>${ASSENT_CLIENT_SECRET}</b>"
)

// A workflowJob has only the keys that cannot skip a job or excuse its failure. Any other fails the test.
type workflowJob struct {
	Name, Environment string
	RunsOn            string `yaml:"runs-on"`
	Timeout           int    `yaml:"timeout-minutes"`
	Steps             []struct {
		Name, Uses, Shell, Run string
		With, Env              map[string]string
	}
}

func shipped(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../docs/deploy/github", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func shippedJob(t *testing.T) (job workflowJob) {
	t.Helper()
	_, text, _ := strings.Cut(shipped(t, "assent.yml"), "\n  approval:\n")
	if err := yaml.UnmarshalWithOptions([]byte(text), &job, yaml.Strict()); err != nil || len(job.Steps) == 0 {
		t.Fatalf("no job that always runs: %v", err)
	}
	return job
}

// openPullRequest runs the workflow's last step as a runner does, against the shipped policy.
func openPullRequest(t *testing.T, author string) (*process, *servertest.Host) {
	t.Helper()
	m := newMachine(t)
	h := servertest.New(t, servertest.WithPolicy(strings.NewReplacer(
		"developer: {", "developer: {telegram: 1001, ", "reviewer: {", "reviewer: {telegram: 1002, ",
		"  github:\n", "  github:\n    secret_env: GITHUB_SECRET\n").Replace(shipped(t, "policy.yaml"))))
	const pull = "github.event.pull_request."
	contexts := map[string]string{
		"vars.ASSENT_URL": h.Address(), "secrets.ASSENT_CLIENT_SECRET": servertest.Secret,
		"github.server_url": "https://github.example", "github.repository": "org/shop",
		pull + "number": "7", pull + "user.login": author, pull + "title": hostileTitle,
		pull + "base.ref": "main", pull + "base.sha": strings.Repeat("1", 40), pull + "head.sha": headCommit,
	}
	steps := shippedJob(t).Steps
	step := steps[len(steps)-1]
	for name, value := range step.Env {
		m.set(name + "=" + regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(value, func(e string) string { return contexts[strings.Trim(e, "${ }")] }))
	}
	m.set("RUNNER_TEMP=" + filepath.Dir(binary))
	t.Cleanup(func() {
		if _, err := os.Stat(filepath.Join(m.dir, "ran")); err == nil {
			t.Error("the title ran as a command")
		}
	})
	return m.start(step.Shell, m.env, "--noprofile", "--norc", "-eo", "pipefail", m.write("step.sh", step.Run)), h
}

func TestOnlyVariablesCarryAPullRequestIntoTheWorkflow(t *testing.T) {
	t.Parallel()
	for _, step := range shippedJob(t).Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("step %q has an expression in its script", step.Name)
		}
		for name, value := range step.With {
			if strings.Contains(value, "github.event") || strings.Contains(value, "head_ref") {
				t.Errorf("step %q takes %s from the pull request", step.Name, name)
			}
		}
	}
}

func TestTheWorkflowPassesWhenTheHeadCommitIsApproved(t *testing.T) {
	job, h := openPullRequest(t, "developer-login")
	card := h.Phone("reviewer").NextCard()
	if !strings.Contains(card.Text, hostileTitle) || !strings.Contains(card.Text, headCommit) {
		t.Errorf("the card lacks the title or the commit:\n%s", card.Text)
	}
	card.Tap("Approve")
	job.exits(0).stderr.lacks("touch ran", servertest.Secret)

	entries, m := h.Entries(""), job.m
	m.write("keys.json", m.assent("receipt", "keys").exits(0).stdout.String())
	for _, e := range entries {
		if e.Event == "created" {
			result, err := h.Client("github").Result(h.Ctx, e.Transaction)
			m.must(err)
			m.write("receipt", result.Receipt)
		}
	}
	m.assent("receipt", "verify", "receipt", "--keys=keys.json", "--client=github", "--action=merge", "--binding", headCommit,
		"repository=org/shop", "title="+hostileTitle).exits(0, "asked by developer", "Approved by reviewer")
}

func TestTheWorkflowFailsWhenDenied(t *testing.T) {
	job, h := openPullRequest(t, "developer-login")
	h.Phone("reviewer").NextCard().Tap("Deny")
	job.exits(1, string(client.Declined))
}

func TestACancelledWorkflowClosesItsCard(t *testing.T) {
	job, h := openPullRequest(t, "developer-login")
	card := h.Phone("reviewer").NextCard()
	job.signal(os.Interrupt).exits(2, "is cancelled")
	card.Closed()
}

func TestTheWorkflowFailsForAnUnknownAuthor(t *testing.T) {
	job, _ := openPullRequest(t, "a-stranger")
	job.exits(2, `pushes as "a-stranger"`)
}
