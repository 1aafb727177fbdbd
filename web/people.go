package web

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval/identity"
	"assent/approval/policy"
)

type personRow struct {
	policy.Person
	Auditor    bool
	Registered []identity.AccountStatus
	// Gates holds the person's clients that have fetched the gate's rules.
	Gates []identity.ClientStatus
}

// Reachable reports whether a card can get to the person unasked.
func (p personRow) Reachable() bool {
	return slices.ContainsFunc(p.Registered, func(a identity.AccountStatus) bool { return !a.Blocked })
}

// showPeople shows an auditor everyone, and anyone else themselves.
func (s *site) showPeople(c echo.Context, v viewer) error {
	ctx := c.Request().Context()
	p, err := s.approvals.Policy(ctx)
	if err != nil {
		return err
	}
	accounts, err := s.identities.Directory(ctx)
	if err != nil {
		return err
	}
	clients, err := s.identities.Clients(ctx)
	if err != nil {
		return err
	}
	var rows []personRow
	for _, person := range p.People() {
		if v.Auditor || person.ID == v.Person {
			rows = append(rows, personRow{
				Person: person, Auditor: p.IsAuditor(person.ID),
				Registered: keep(accounts, func(a identity.AccountStatus) bool { return a.Person == person.ID }),
				Gates: keep(clients, func(c identity.ClientStatus) bool {
					return c.Owner == person.ID && c.FetchedAt != nil && c.RevokedAt == nil
				}),
			})
		}
	}
	return s.render(c, http.StatusOK, "people.html", v, rows)
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}

type policyPage struct {
	Hash   string
	Loaded time.Time
	Lines  []string
}

func (s *site) showPolicy(c echo.Context, v viewer) error {
	if !v.Auditor {
		return refuse(http.StatusForbidden, "Only auditors see the policy", "The policy's auditors key says who they are.")
	}
	file, hash, err := s.approvals.PolicyInForce(c.Request().Context())
	if err != nil {
		return err
	}
	text := strings.TrimPrefix(strings.ReplaceAll(string(file.Text), "\r\n", "\n"), "\uFEFF")
	return s.render(c, http.StatusOK, "policy.html", v, policyPage{hash, file.Saved, strings.Split(strings.TrimRight(text, "\n"), "\n")})
}
