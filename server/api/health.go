package api

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/rules"
)

// maxSilence is how long a channel may go without proof that it is receiving.
const maxSilence = 2 * time.Minute

const (
	healthy       = "ok"
	silent        = "silent"
	noChannel     = "no_channel"
	policyRefused = "policy_refused"
)

type health struct {
	Status   string          `json:"status"`
	Since    time.Time       `json:"since,omitzero"`
	Channels []channelHealth `json:"channels,omitempty"`
}

type channelHealth struct {
	Name      string    `json:"name"`
	Status    string    `json:"status"`
	LastHeard time.Time `json:"last_heard,omitzero"`
}

func live(c echo.Context) error { return reply(c, http.StatusOK, health{Status: healthy}) }

func (a *api) ready(c echo.Context) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	if err := a.Approvals.Operator.Ready(ctx); err != nil {
		return err
	}
	return a.reportPolicy(ctx, c, http.StatusOK) // the last valid policy is still in force
}

// policy answers 503 while a policy file is refused. Only auditors are shown why.
func (a *api) policy(c echo.Context) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	return a.reportPolicy(ctx, c, http.StatusServiceUnavailable)
}

func (a *api) reportPolicy(ctx context.Context, c echo.Context, statusIfRefused int) error {
	p, err := a.Approvals.Policies.Status(ctx)
	switch {
	case err != nil:
		return err
	case p.Refusal != nil:
		return reply(c, statusIfRefused, health{Status: policyRefused, Since: p.Refusal.Since.UTC().Truncate(time.Second)})
	}
	return live(c)
}

// channels answers 503 unless people's answers can arrive through every channel.
func (a *api) channels(c echo.Context) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	channels, err := a.Approvals.Channels.List(ctx)
	if err != nil {
		return err
	}
	p, err := a.Approvals.Policies.InForce(ctx)
	if err != nil {
		return err
	}
	report := healthOf(channels, p.Uses(rules.Web))
	if report.Status != healthy {
		return reply(c, http.StatusServiceUnavailable, report)
	}
	return reply(c, http.StatusOK, report)
}

// healthOf reports the channels' health. The web needs no heartbeat: a host that can reply can also accept an answer.
func healthOf(channels []approval.Channel, web bool) health {
	if len(channels) == 0 && !web {
		return health{Status: noChannel}
	}
	report := health{Status: healthy}
	for _, ch := range channels {
		one := channelHealth{Name: ch.Name, Status: healthy}
		if ch.HeardAt != nil {
			one.LastHeard = ch.HeardAt.UTC()
		}
		if time.Since(one.LastHeard) > maxSilence {
			one.Status, report.Status = silent, silent
		}
		report.Channels = append(report.Channels, one)
	}
	if web {
		report.Channels = append(report.Channels, channelHealth{Name: rules.Web, Status: healthy})
	}
	return report
}
