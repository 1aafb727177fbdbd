// Package doctor checks the path from an agent's tool call to a person's phone, and says what to fix.
package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/gate/agents"
	"assent/gate/githook"
	"assent/gate/install"
	"assent/gate/login"
	"assent/internal/self"
)

const hostTimeout = 15 * time.Second

func fine(text string) install.Diagnosis { return install.Diagnosis{OK: true, Text: text} }
func warning(text, fix string) install.Diagnosis {
	return install.Diagnosis{Warning: true, Text: text, Fix: fix}
}
func failure(text, fix string) install.Diagnosis { return install.Diagnosis{Text: text, Fix: fix} }

// A Reporter takes findings as they are made, each with the name of what was checked.
type Reporter func(subject string, f install.Diagnosis)

// Check looks at this machine as an agent started in dir would find it. It asks nobody for approval.
// What depends on a check that failed is left out, so that one cause is one failure.
func Check(ctx context.Context, dir string, report Reporter) {
	hostCtx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	reached := checkHost(hostCtx, report)
	if reached {
		report("rules", checkRules(hostCtx, dir))
	}
	checkWitness(ctx, reached, report)
	if found := checkAgents(dir, report); reached {
		meterCtx, cancel := context.WithTimeout(ctx, hostTimeout) // the agents may have been slow to start
		defer cancel()
		checkMeter(meterCtx, found, report)
	}
	switch kept, err := githook.Upgrade(ctx, dir); {
	case err != nil:
		report("git", failure(err.Error(), "run: assent git install"))
	case kept != "":
		report("git", fine("updated the pre-push hook: "+kept+" now runs only once a push is approved"))
	}
}

func checkHost(ctx context.Context, report Reporter) (reached bool) {
	l, err := login.Find()
	if errors.Is(err, login.ErrNone) {
		report("login", failure("this machine is not logged in, so everything guarded is refused", "run: assent login URL"))
		return false
	}
	var host *client.Client
	if err == nil {
		host, err = l.Client()
	}
	if err != nil {
		report("login", failure(err.Error(), "correct that, or run: assent login URL"))
		return false
	}
	report("login", fine(fmt.Sprintf("client %s, from %s", l.ClientID, l.Source)))
	status, err := host.GateStatus(ctx)
	if err != nil {
		report("host", hostFailure(l.URL, err))
		return false
	}
	report("host", fine(l.URL+" accepts the login"))
	if status.RunsAs != "" && status.RunsAs == client.ProcessOwner() {
		report("host", warning("it runs on this machine as this user, so an agent could change its policy and approve itself",
			"run the host as another user or on another machine"))
	}
	checkPolicy(ctx, l, report)
	report("account", checkAccount(status))
	return true
}

func hostFailure(url string, err error) install.Diagnosis {
	text := fmt.Sprintf("%s: %v", url, err)
	problem, _ := errors.AsType[*client.Problem](err)
	switch {
	case problem == nil || problem.Code == "host_unreachable":
		return failure(text, "start the host with `assent serve`, or check the address and the network")
	case problem.Code == "host_untrusted":
		return failure(text, "run: assent login "+self.Quote(url)+" --ca FILE")
	case problem.Code == "invalid_client" || problem.Status == 401:
		return failure(text, "the credential is wrong or revoked; run: assent login "+self.Quote(url))
	}
	return failure(text, "check that the address is an Assent host's, and read its log")
}

func checkAccount(status client.GateStatus) install.Diagnosis {
	switch {
	case status.Person == "":
		return warning("nobody owns the client "+status.Client+", so a step that asks the requester cannot start",
			"give the client an owner in the policy, or run: assent login URL")
	case len(status.Channels) == 0:
		return failure(status.Person+" has no registered account, so cannot approve", "on the host, run: assent enroll "+self.Quote(status.Person))
	}
	return fine(status.Person + " is registered on " + strings.Join(status.Channels, ", "))
}

func checkRules(ctx context.Context, dir string) install.Diagnosis {
	g, err := agents.OpenGate()
	if err != nil {
		return failure(err.Error(), "correct that, and run assent doctor again")
	}
	rules, err := g.Rules(ctx)
	if err != nil {
		return failure(err.Error(), "read the host's log, and check that this user can write to their cache folder")
	}
	if err := g.CheckRules(dir); err != nil {
		return failure(err.Error(), "correct the file")
	}
	for _, rule := range rules.Rules {
		if _, allowed := rules.Actions[rule.Ask]; rule.Ask != "" && !allowed {
			return failure(fmt.Sprintf("the host's rule %s asks for %s, which this client may not, so what it guards is always refused", rule.ID, rule.Ask),
				"in the policy, define "+rule.Ask+" and add it to the client's actions, or to login.actions")
		}
	}
	for _, pack := range slices.Sorted(maps.Keys(rules.Packs)) {
		if _, allowed := rules.Actions[rules.Packs[pack]]; !allowed {
			return failure(fmt.Sprintf("the pack %s asks for %s, which this client may not, so what it guards is always refused", pack, rules.Packs[pack]),
				"in the policy, add "+rules.Packs[pack]+" to the client's actions, or to login.actions")
		}
	}
	if rules.Packs == nil {
		return failure("the host is older than this gate and knows no packs, so only its own rules are asked about", "upgrade the host")
	}
	if notice := g.Notice(dir); notice != "" {
		return warning(notice, "if the project's is meant, take the first / away")
	}
	if len(rules.Rules)+len(rules.Packs) == 0 {
		return warning("the host has no rules, so it guards nothing", "add some under gate.rules in the policy, or remove that key for the defaults")
	}
	return fine(fmt.Sprintf("%d from the host, and %d packs; any of the project's and your own are valid", len(rules.Rules), len(rules.Packs)))
}

func checkAgents(dir string, report Reporter) (found agents.List) {
	for _, a := range agents.Installable() {
		if installer := a.Installer(install.Machine{Getenv: os.Getenv}); installer.Found() {
			found = append(found, a)
			for _, f := range installer.Check(dir) {
				report(a.Name, f)
			}
		}
	}
	if len(found) == 0 {
		report("agents", warning("none of "+agents.Join(agents.Installable().Titles(), "and")+" was found", "install one, then run: assent gate install"))
	}
	return found
}

// maxHealthReply is far above the size of any reply from /health/policy.
const maxHealthReply = 64 << 10

type policyHealth struct {
	Status string    `json:"status"`
	Since  time.Time `json:"since"`
}

// checkPolicy reports whether the host has refused its policy file. An older host cannot say, which is no fault.
func checkPolicy(ctx context.Context, l login.Login, report Reporter) {
	const unknown, fix = "cannot tell whether the host accepted its policy file: ", "let /health/policy through any proxy before the host"
	code, health, err := getPolicyHealth(ctx, l)
	switch {
	case err != nil:
		report("policy", warning(unknown+err.Error(), fix))
	case code == http.StatusNotFound:
	case code == http.StatusOK && health.Status == "ok":
		report("policy", fine("the host accepted its policy file"))
	case code == http.StatusServiceUnavailable && health.Status == "policy_refused":
		report("policy", failure("the host refused its policy file at "+health.Since.Format(time.RFC3339)+"; the last good one is in force",
			"correct the file; the host's log, `assent policy check` and the auditors' Policy page give the cause"))
	default:
		report("policy", warning(fmt.Sprintf("%s/health/policy gave an unexpected reply, with status %d", unknown, code), fix))
	}
}

// getPolicyHealth trusts the login's authorities, but sends no credential and follows no redirect.
func getPolicyHealth(ctx context.Context, l login.Login) (code int, health policyHealth, err error) {
	cfg, err := l.Config()
	if err != nil {
		return 0, health, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(cfg.URL, "/")+"/health/policy", nil)
	if err != nil {
		return 0, health, err
	}
	web := *cmp.Or(cfg.HTTPClient, http.DefaultClient)
	web.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := web.Do(request)
	if err != nil {
		return 0, health, err
	}
	defer response.Body.Close()
	_ = json.NewDecoder(io.LimitReader(response.Body, maxHealthReply)).Decode(&health) // a proxy's own page leaves it empty
	return response.StatusCode, health, nil
}
