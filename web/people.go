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

type personRow struct {
	policy.Person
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
	var rows []personRow
	for _, person := range p.People() {
		if v.Auditor || person.ID == v.Person {
			rows = append(rows, personRow{person, p.IsAuditor(person.ID), hasInbox, registered[person.ID], gates[person.ID]})
		}
	}
	return s.render(c, http.StatusOK, "people.html", v, rows)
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
