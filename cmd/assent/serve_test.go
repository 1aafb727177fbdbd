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
	"syscall"
	"testing"

	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

const askLinePattern = `(ASSENT_URL=.*)\n`

// team is a machine with the policy of servertest, which asks as the developer's agent.
type team struct {
	*machine
	developer, reviewer *telegramsim.Phone
}

func newTeam(t *testing.T) team {
	t.Helper()
	m := newMachine(t)
	m.set("ASSENT_POLICY="+m.write("team.yaml", servertest.Policy), "AGENT_SECRET_FILE="+m.write("secret", servertest.Secret+"\r\n"),
		"ASSENT_CLIENT_ID=agent", "ASSENT_CLIENT_SECRET="+servertest.Secret)
	team := team{m, m.phone(1001, "developer"), m.phone(1002, "reviewer")}
	team.developer.StartedEarlier()
	team.reviewer.StartedEarlier()
	return team
}

// servedTeam has a running host, on a DATABASE_URL.
func servedTeam(t *testing.T) (_ team, databaseURL string) {
	t.Helper()
	m := newTeam(t)
	databaseURL = pgtest.URL(t)
	m.set("DATABASE_URL=" + databaseURL)
	m.serve()
	return m, databaseURL
}

func TestFirstRunWorksAsPastedAndSurvivesARestart(t *testing.T) {
	m := newMachine(t)
	host := m.serve()
	host.stdout.await("a starter policy has been written")
	host.stdout.await("▀|▄")
	phone := m.phone(7, "Own\x1b[2Jer")
	m.enrol(phone, host.stdout.await(linkPattern))
	host.stdout.await(`Enrolled: \S+ is telegram:7`)
	host.stdout.lacks("\x1b[2J")

	line := host.stdout.await(askLinePattern)
	asking := m.paste(line)
	m.answer(phone, "git push origin main", "Approve")
	asking.exits(0, "Outcome: confirmed")
	host.signal(syscall.SIGTERM).exits(0, "kept in a log").stderr.lacks("assent_", "start=", telegramsim.DefaultToken)

	host = m.serve()
	asking = m.paste(line + " project=second")
	m.answer(phone, "second", "Approve")
	asking.exits(0)
	host.signal(os.Interrupt).exits(0).stdout.lacks("starter", "SECRET", "start=")
}

func TestAFirstRunWithNoMessengerIsAnsweredInTheBrowser(t *testing.T) {
	m := newMachine(t)
	m.set("DATABASE_URL="+pgtest.URL(t), "TELEGRAM_BOT_TOKEN=")
	host := m.serve()
	asking := m.paste(host.stdout.await(askLinePattern))
	asking.stderr.await(`/web/inbox/link/`)
	m.paste(host.stdout.await(`(TOKEN=\$.*)\n`)).exits(0, `"kind":"page_url"`)

	jar, err := cookiejar.New(nil)
	m.must(err)
	browser := &http.Client{Jar: jar}
	read := func(reply *http.Response, err error) string {
		m.must(err)
		defer reply.Body.Close()
		page, err := io.ReadAll(reply.Body)
		m.must(err)
		return string(page)
	}
	link, err := url.Parse(host.stdout.await(`(http\S+/web/signin\S+)\n`))
	m.must(err)
	site := "http://" + link.Host
	inbox := read(browser.PostForm(site+link.Path, link.Query())) //nolint:bodyclose // read closes it
	if !strings.Contains(inbox, "2 waiting") || !strings.Contains(inbox, "auditor") {
		t.Fatalf("signing in leads to:\n%s", inbox)
	}
	form := url.Values{"answer": {"approve"}}
	for _, field := range regexp.MustCompile(`name="(csrf|card)" value="([^"]+)"`).FindAllStringSubmatch(inbox, -1) {
		form.Add(field[1], field[2]) // the first card is the one that counts
	}
	read(browser.PostForm(site+"/web/inbox/answer", form)) //nolint:bodyclose // read closes it
	asking.exits(0, "Outcome: confirmed")
	host.signal(os.Interrupt).exits(0, "@BotFather")

	host = m.serve()
	host.stdout.await(`signin-link(?s:.*)@BotFather`)
	host.signal(os.Interrupt).exits(0).stdout.lacks("SECRET", "token=")
}

func TestAStarterThatLostItsBotSaysWhatToDo(t *testing.T) {
	m := newMachine(t)
	m.set("DATABASE_URL=" + pgtest.URL(t))
	host := m.serve()
	host.stdout.await(askLinePattern)
	host.signal(os.Interrupt).exits(0).stdout.lacks("/web/signin")

	m.set("TELEGRAM_BOT_TOKEN=")
	m.serve().stdout.await(`Nobody can be asked(?s:.*)channels: \[telegram, web\](?s:.*)@BotFather`)
}

func TestAHostWithNoTokenSaysHowToAddOneAndWelcomesLater(t *testing.T) {
	m := newMachine(t)
	m.set("DATABASE_URL="+pgtest.URL(t), "TELEGRAM_BOT_TOKEN=", "ASSENT_MAX_PENDING=")
	host := m.serve("--policy", "new/named.yaml")
	host.stdout.await(`named\.yaml, so a starter policy has been written(?s:.*)@BotFather`)
	reply, err := http.Get(host.stdout.await(`serving at (\S+)`) + "/health/live")
	m.must(err)
	m.must(reply.Body.Close())
	if reply.StatusCode != http.StatusOK {
		t.Fatalf("health is %s", reply.Status)
	}
	m.assent("enroll", "--all").exits(2, "TELEGRAM_BOT_TOKEN")
	host.signal(os.Interrupt).exits(0)

	m.set("TELEGRAM_BOT_TOKEN_FILE=" + m.write("token", "\uFEFF"+telegramsim.DefaultToken+"\n"))
	host = m.serve("--policy", "new/named.yaml")
	host.stdout.await(`delete its channels lines(?s:.*)start=`)
	host.signal(os.Interrupt).exits(0)

	host = m.serve("--policy", "new/named.yaml")
	m.enrol(m.phone(7, "owner"), host.stdout.await(linkPattern))
	host.stdout.await(`client revoke cli --data(?s:.*)Enrolled`)
}

func TestAMistypedPolicyPathRemovesNobody(t *testing.T) {
	m := newTeam(t)
	m.set("DATABASE_URL=" + pgtest.URL(t))
	m.serve().signal(os.Interrupt).exits(0, "policy notice", "anyone")
	m.assent("serve", "--policy", "taem.yaml").exits(2, "a starter would remove")
	if _, err := os.Stat(filepath.Join(m.dir, "taem.yaml")); err == nil {
		t.Fatal("a starter was written")
	}
	m.assent("audit", "export").exits(0, "policy_loaded").stdout.lacks("person_removed")
}

func TestANewReplicaBringsNoStarter(t *testing.T) {
	m := newTeam(t)
	m.set("DATABASE_URL=" + pgtest.URL(t))
	m.serve()
	m.set("ASSENT_POLICY=", "ASSENT_LISTEN=127.0.0.1:0")
	m.assent("serve", "--data", ".").exits(2, "a starter would remove", "copy its policy there and its keys.json")

	keys, err := os.ReadFile(filepath.Join(m.dir, "the data", "keys.json"))
	m.must(err)
	m.write("keys.json", string(keys))
	m.assent("serve", "--data", ".").exits(2, "there is no policy at")
	m.assent("audit", "export").exits(0, "policy_loaded").stdout.lacks("person_removed")
	m.write("policy.yaml", servertest.Policy)
	m.serve("--data", ".")
}

func TestServeRefusesBadSettings(t *testing.T) {
	m := newTeam(t)
	m.set("DATABASE_URL=" + pgtest.URL(t))
	m.assent("serve", "--telegram-webhook").exits(2, "https --public-url")
	m.assent("serve", "--public-url", "localhost:8080").exits(2, "should look like")
	m.assent("serve", "--tls-cert", "cert.pem").exits(2, "go together")
	m.assent("serve", "--mail-from", "assent@example.com").exits(2, "SMTP_URL and --mail-from")
	m.start(binary, append(slices.Clone(m.env), "SLACK_APP_TOKEN=xapp-alone"), "serve").exits(2, "SLACK_BOT_TOKEN and").stderr.lacks("xapp-alone")
	m.assent("serve", "--log-format", "xml").exits(2, "json or text")
	m.assent("serve", "--trusted-proxies", "10.0.0.0/8, proxy").exits(2, `"proxy" should be an address`)
	m.assent("serve", "--metrics-listen", "9464").exits(2, "with --metrics-listen")
	m.assent("serve", "--max-pending=-1").exits(2, "negative")
	m.assent("serve", "--policy", m.write("bad.yaml", "peeple: {}\n")).exits(2, "bad.yaml", "line 1")
	m.set("TELEGRAM_BOT_TOKEN=100000:another-token-that-opens-nothing-000")
	m.assent("serve").exits(2, "token").stderr.lacks("another-token")
}

func TestAServiceLogsJSONAndServesMetricsApart(t *testing.T) {
	m := newTeam(t)
	m.set("DATABASE_URL=" + pgtest.URL(t))
	host := m.serve("--metrics-listen", "127.0.0.1:0")
	get := func(url string) *http.Response {
		reply, err := http.Get(url)
		m.must(err)
		m.must(reply.Body.Close())
		return reply
	}
	public := get(host.stdout.await(`serving at (\S+)`) + "/metrics") //nolint:bodyclose // get closes it
	private := get(host.stdout.await(`metrics: (\S+)\n`))             //nolint:bodyclose // likewise
	if public.StatusCode != http.StatusNotFound || private.StatusCode != http.StatusOK {
		t.Errorf("/metrics is %s in public and %s on its own listener", public.Status, private.Status)
	}
	host.stderr.await(`\{"time":.*"status":404,.*"request_id":"` + public.Header.Get("X-Request-Id") + `"\}`)
	host.signal(syscall.SIGTERM).exits(0)

	m.serve("--log-format", "text").signal(syscall.SIGTERM).exits(0, `level=WARN msg="policy notice"`)
}

func TestKillBetweenStepsLosesNothing(t *testing.T) {
	m := newTeam(t)
	host := m.serve()
	asking := m.assent("ask", "push", "branch=main", "--", "echo", "pushed")
	m.answer(m.developer, "main", "Approve")
	asking.stderr.await(`Step 2 of 2: team(?s:.*)Waiting for reviewer`)
	oldCard := m.card(m.reviewer, "main")

	host.signal(os.Kill).exits(-1)
	m.serve()
	asking.stdout.lacks("pushed")
	m.tap(m.reviewer, oldCard, "Approve")
	asking.exits(0).stdout.await(`^pushed\n$`)
	m.assent("audit", "export").exits(0).stdout.await(`(?s)"created".*"approved".*"approved".*"confirmed".*"consumed"`)
}

func TestHangUpReadsAClientsSecretAgain(t *testing.T) {
	m := newTeam(t)
	m.set("DATABASE_URL=" + pgtest.URL(t))
	host := m.serve()
	m.write("secret", "the-next-secret-of-the-agent\n")
	host.signal(syscall.SIGHUP).stderr.await("policy loaded")
	m.assent("ask", "push", "branch=topic").exits(2)

	m.set("ASSENT_CLIENT_SECRET=the-next-secret-of-the-agent")
	asking := m.assent("ask", "push", "branch=topic")
	m.answer(m.developer, "topic", "Approve")
	asking.exits(0)
}

func TestAPersonAddedToThePolicyCanEnrolWithNoRestart(t *testing.T) {
	m := newTeam(t)
	m.set("DATABASE_URL=" + pgtest.URL(t))
	host := m.serve()
	m.assent("enroll", "intern").exits(2, "add them under people")
	m.write("team.yaml", strings.Replace(servertest.Policy, "  newcomer: {}\n", "  newcomer: {}\n  intern: {}\n", 1))
	host.stderr.await("policy loaded")
	m.assent("enroll", "intern", "--no-wait").exits(0, "start=")
}
