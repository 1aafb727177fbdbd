package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"assent/gate/login"
)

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
