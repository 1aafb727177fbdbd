package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

// A reader follows a page of docs/guides. The test fails if they skip any of its commands.
type reader struct {
	*machine
	page, policy string
	scripts      []string // the shell blocks yet to run
}

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

func follow(m *machine, guide string) *reader {
	m.t.Helper()
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "guides", guide))
	m.must(err)
	r := &reader{machine: m, page: strings.ReplaceAll(string(page), "\r\n", "\n")}
	for _, block := range codeBlock.FindAllStringSubmatch(r.page, -1) {
		if block[1] == "yaml" {
			r.policy += block[2]
		} else {
			r.scripts = append(r.scripts, block[2])
		}
	}
	m.set("PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"), "DATABASE_URL="+pgtest.URL(m.t))
	m.t.Cleanup(func() {
		if len(r.scripts) > 0 && !m.t.Failed() {
			m.t.Errorf("never run: %q", r.scripts)
		}
	})
	return r
}

// next runs the guide's next block of commands, after a prefix of shell.
func (r *reader) next(prefix string) *process {
	r.t.Helper()
	script := r.scripts[0]
	r.scripts = r.scripts[1:]
	return r.start("sh", r.env, "-ec", prefix+script)
}

func (r *reader) nextServes() {
	r.t.Helper()
	r.set("ASSENT_URL=" + r.next("exec ").stdout.await(`serving at (\S+)\n`))
}

func TestGuideToApprovingPushes(t *testing.T) {
	c := newRepositories(t)
	r := follow(c.machine, "push.md")
	developer, reviewer, group := r.phone(1001, "developer"), r.phone(1002, "reviewer"), r.telegram.Group(-1001234567890)
	r.write("policy.yaml", r.policy)
	r.nextServes()

	enrolling := r.next("")
	r.enrol(developer, enrolling.stdout.await(`(?s)as developer,.*?`+linkPattern))
	r.enrol(reviewer, enrolling.stdout.await(`(?s)as reviewer,.*?`+linkPattern))
	enrolling.exits(0)

	guarding := r.next("cd work\n")
	r.must(developer.Open(guarding.stderr.await(linkPattern)))
	r.answer(developer, guarding.stderr.await(`the code (\S+)\.\n`), "Confirm")
	guarding.exits(0)

	pushing := r.next("cd work\n")
	r.answer(developer, "Add the feature", "Approve for 30 min")
	card, err := group.Wait(r.ctx, func(m telegramsim.Message) bool { return len(m.Buttons) > 0 })
	r.must(err)
	for _, member := range []*telegramsim.Phone{developer, r.phone(666, "stranger"), reviewer} {
		c.wantLanded(false)
		_, err = group.Tap(r.ctx, member, card, "Approve for 30 min")
		r.must(err)
	}
	pushing.exits(0)
	c.wantLanded(true)

	c.sh("git commit -q --allow-empty -m 'Mend the feature' && git push origin main").exits(0)
	c.wantLanded(true)
	forcing := c.sh("git commit -q --amend --allow-empty -m 'Hide the mend' && git push --force origin main")
	r.answer(developer, "Hide the mend", "Deny")
	forcing.exits(1)
	c.wantLanded(false)
}

func TestGuideToCostlyRuns(t *testing.T) {
	r := follow(newMachine(t), "costly-runs.md")
	developer, manager := r.phone(1001, "developer"), r.phone(1003, "manager")
	developer.StartedEarlier()
	manager.StartedEarlier()
	r.write("policy.yaml", r.policy)
	r.must(os.Chmod(r.write("evaluate.sh", "#!/bin/sh\necho evaluated $1\n"), 0o700))
	r.next("").exits(0, "150 USD", "2. manager")
	r.nextServes()
	r.next("").exits(0)

	running := r.next("")
	r.answer(developer, "first-half", "Approve")
	r.answer(developer, "second-half", "Approve")
	card := r.card(manager, "second-half")
	if !strings.Contains(card.Text, "120") {
		t.Errorf("the manager is not shown the sum:\n%s", card.Text)
	}
	running.stdout.await("evaluated 1")
	running.stdout.lacks("evaluated 2")
	r.tap(manager, card, "Approve")
	running.exits(0, "evaluated 2")
}

// withPeople returns a policy with the people and the auditors of another added.
func (r *reader) withPeople(policy, more string) string {
	r.t.Helper()
	var merged struct {
		People   map[string]yaml.MapSlice `yaml:"people"`
		Auditors []string                 `yaml:"auditors"`
	}
	r.must(yaml.UnmarshalWithOptions([]byte(more), &merged, yaml.Strict()))
	for person := range merged.People {
		policy = strings.Replace(policy, "\npeople:\n", "\npeople:\n  "+person+": {}\n", 1)
	}
	return policy + "auditors: [" + commas(merged.Auditors) + "]\n"
}

func TestGuideToAuditReview(t *testing.T) {
	m := newTeam(t)
	r := follow(m.machine, "audit.md")
	host := r.serve()
	asking := r.assent("ask", "push", "branch=coupons")
	r.answer(m.developer, "coupons", "Deny")
	asking.exits(1)
	r.write("team.yaml", r.withPeople(servertest.Policy, r.policy))
	host.stderr.await("policy loaded")

	browser := r.signIn(r.next("").exits(0).stdout.await(`(http\S+)`))
	shown := []string{"coupons", "coupons", "security-lead", "Everyone's"}
	pages := regexp.MustCompile("`(/web/[^`]+)`").FindAllStringSubmatch(r.page, -1)
	if len(pages) != len(shown) {
		t.Fatalf("the guide names the pages %q", pages)
	}
	for i, page := range pages {
		if body := browser(page[1]); !strings.Contains(body, shown[i]) {
			t.Errorf("%s lacks %q:\n%s", page[1], shown[i], body)
		}
	}

	r.next("").exits(0)
	r.next("").exits(0)
	r.set("DATABASE_URL=not-a-database", "ASSENT_DATA="+t.TempDir())
	r.scripts = slices.Repeat(r.scripts, 2)
	r.next("").exits(0, "extends the saved checkpoint")
	r.next("sed s/denied/approved/ log.jsonl > edited; mv edited log.jsonl\n").exits(1, "was edited")
}

// signIn uses a sign-in link, and returns a function that reads a page as that person.
func (m *machine) signIn(address string) func(page string) string {
	m.t.Helper()
	link, err := url.Parse(address)
	m.must(err)
	jar, err := cookiejar.New(nil)
	m.must(err)
	browser, site := &http.Client{Jar: jar}, "http://"+link.Host
	reply, err := browser.PostForm(site+link.Path, link.Query())
	m.must(err)
	m.must(reply.Body.Close())
	return func(page string) string {
		reply, err := browser.Get(site + page)
		m.must(err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		m.must(err)
		return string(body)
	}
}
