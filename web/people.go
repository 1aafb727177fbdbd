package web

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/approval/rules"
)

type peoplePage struct {
	People []personRow
	// MaxAway is as the policy writes it, or empty if nobody can be away.
	MaxAway string
}

type personRow struct {
	policy.Person
	AwayUntil         time.Time
	Auditor, HasInbox bool
	Registered        []identity.AccountStatus
	// Gates lists the person's clients that have fetched the gate's rules.
	Gates []identity.ClientStatus
}

// Reachable reports whether a card can be sent to the person without their asking for it.
func (p personRow) Reachable() bool {
	return slices.ContainsFunc(p.Registered, func(a identity.AccountStatus) bool {
		return a.Channel != rules.Passkey && !a.Blocked && a.Suspended == ""
	})
}

// showPeople shows an auditor everyone, and anyone else themselves.
func (s *site) showPeople(c echo.Context, v viewer) error {
	ctx, p, hasInbox := c.Request().Context(), v.policy, v.policy.Uses(rules.Web)
	accounts, err := s.Identities.Directory(ctx)
	if err != nil {
		return err
	}
	clients, err := s.Identities.Clients(ctx)
	if err != nil {
		return err
	}
	registered, gates := map[string][]identity.AccountStatus{}, map[string][]identity.ClientStatus{}
	for _, a := range accounts {
		registered[a.Person] = append(registered[a.Person], a)
	}
	for _, c := range clients {
		if c.FetchedAt != nil && c.RevokedAt == nil {
			gates[c.Owner] = append(gates[c.Owner], c)
		}
	}
	var (
		page peoplePage
		ids  []string
	)
	for _, person := range p.People() {
		if v.Auditor || person.ID == v.Person {
			ids = append(ids, person.ID)
		}
	}
	absences, err := s.Approvals.People.Absences(ctx, p, ids...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		person, _ := p.Person(id)
		page.People = append(page.People, personRow{person, absences[id], p.IsAuditor(id), hasInbox, registered[id], gates[id]})
	}
	if p.MaxAway() > 0 {
		page.MaxAway = policy.FormatDuration(p.MaxAway())
	}
	return s.render(c, http.StatusOK, "people.html", v, page)
}

// setAway takes a length of time in "for", or "back".
func (s *site) setAway(c echo.Context, v viewer) error {
	length, ok := time.Duration(0), c.FormValue("back") != ""
	if !ok {
		length, ok = policy.ParseAbsence(c.FormValue("for"))
	}
	switch {
	case length > 0 && v.policy.MaxAway() == 0:
		return refuse(http.StatusForbidden, "Nobody can be away", "The policy has no away section.")
	case !ok || length > v.policy.MaxAway():
		return refuse(http.StatusBadRequest, "Nothing changed", "Go back, and write a time such as 4h or 3d, of up to "+policy.FormatDuration(v.policy.MaxAway())+".")
	}
	if _, err := s.Approvals.People.SetAway(c.Request().Context(), rules.WebAccount(v.Person), length); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, "/web/people")
}

type policyPage struct {
	Hash    string
	Loaded  time.Time
	Lines   []string
	Refusal *approval.PolicyRefusal
}

func (s *site) showPolicy(c echo.Context, v viewer) error {
	if !v.Auditor {
		return refuse(http.StatusForbidden, "Only auditors see the policy", "The policy's auditors key says who they are.")
	}
	file, err := s.Approvals.Policies.Status(c.Request().Context())
	if err != nil {
		return err
	}
	text := strings.TrimPrefix(strings.ReplaceAll(string(file.Text), "\r\n", "\n"), "\uFEFF")
	return s.render(c, http.StatusOK, "policy.html", v, policyPage{file.Hash, file.LoadedAt, strings.Split(strings.TrimRight(text, "\n"), "\n"), file.Refusal})
}
