package web

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/period"
)

var periods = []int{7, 30, 90} // days

type overviewPage struct {
	audit.Overview
	// Unreviewed has the broken glass of any date.
	Unreviewed []rules.Transaction
	Period     int
	Periods    []int
	Total      audit.Day // the sum of all days
	Ended      int

	Outcomes                     columnPlot
	Answers, ByPerson, ByProject []bar
	Rules, Actions               answerTable
	Waiting                      []logRow
	MoreWaiting                  bool
}

func (s *site) showOverview(c echo.Context, v viewer) (err error) {
	ctx, p := c.Request().Context(), overviewPage{Period: 30, Periods: periods}
	if days, _ := strconv.Atoi(c.QueryParam("days")); slices.Contains(periods, days) {
		p.Period = days
	}
	f := v.scope()
	now := time.Now().In(v.Zone())
	f.From, f.To = period.Midnight(now, 1-p.Period), period.Midnight(now, 1)
	if p.Overview, err = s.Audit.Overview(ctx, f); err != nil {
		return err
	}
	if p.Unreviewed, err = s.Approvals.People.Unreviewed(ctx, v.Person); err != nil {
		return err
	}
	p.draw(v)
	p.Rules, p.Actions = ruleTable(p.ByRule, f.From), actionTable(p.ByAction, f.From)

	const shown = 8
	f = v.scope()
	f.Outcome = string(client.Pending)
	waiting, err := s.Audit.List(ctx, f, "", shown+1)
	if err != nil {
		return err
	}
	p.Waiting, p.MoreWaiting = v.rowsOf(waiting[:min(len(waiting), shown)]), len(waiting) > shown
	return s.render(c, http.StatusOK, "overview.html", v, p)
}

func (p *overviewPage) draw(v viewer) {
	for _, d := range p.Days {
		p.Total.Confirmed += d.Confirmed
		p.Total.Declined += d.Declined
		p.Total.Expired += d.Expired
		p.Total.Failed += d.Failed
		p.Ended += endings(d)
	}
	p.Outcomes, p.Answers = plotDays(p.Days), waitBars(p.Waits)
	p.ByPerson, p.ByProject = spendBars(p.CostByPerson, v.nameOf), spendBars(p.CostByGroup, func(project string) string { return project })
}

// Spent is the approved spend, in whole cents.
func (p overviewPage) Spent() string { return money(p.TotalCost) }
