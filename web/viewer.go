package web

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval/identity"
	"assent/approval/policy"
	"assent/audit"
)

// zoneCookie is set by the pages' script, to the browser's time zone.
const zoneCookie = "assent-zone"

// sealedWithin is far longer than a working sealer takes.
const sealedWithin = 10 * time.Second

// A viewer is the signed-in person behind a request, as the newest policy sees them. The zero value is a stranger.
type viewer struct {
	// Session's CSRF goes in the field "csrf" of every form that is posted.
	identity.Session
	Name    string
	Auditor bool
	// Waiting counts the requests in their inbox.
	Waiting int
	// AwayUntil is set while they are away.
	AwayUntil time.Time
	// OfferPasskey is set just after signing in, for someone who has none and has not declined.
	OfferPasskey bool
	// For an auditor, these are set while a policy file is refused, and while the log is not being sealed.
	PolicyRefusedSince, UnsealedSince time.Time

	policy *policy.Policy
	zone   *time.Location
}

// viewer returns [identity.ErrNoSession] if nobody is signed in.
func (s *site) viewer(c echo.Context) (v viewer, err error) {
	ctx, token := c.Request().Context(), s.cookie(c, SessionCookie)
	if token == "" {
		return v, identity.ErrNoSession
	}
	if v.Session, err = s.Identities.Session(ctx, token); err != nil {
		return v, err
	}
	p, err := s.Approvals.Policies.Status(ctx)
	if err != nil {
		return v, err
	}
	person, found := p.Person(v.Person)
	if !found {
		return viewer{}, identity.ErrNoSession
	}
	v.Name, v.Auditor, v.policy, v.zone = person.Name, p.IsAuditor(person.ID), p.Policy, browserZone(c)
	if v.Auditor && p.Refusal != nil {
		v.PolicyRefusedSince = p.Refusal.Since
	}
	return v, s.addNotices(ctx, &v, s.cookie(c, NoPasskeyCookie) != "")
}

func (s *site) addNotices(ctx context.Context, v *viewer, declinedPasskey bool) (err error) {
	if v.Waiting, err = s.Approvals.People.CountInbox(ctx, v.Person); err != nil {
		return err
	}
	absences, err := s.Approvals.People.Absences(ctx, v.policy, v.Person)
	if err != nil {
		return err
	}
	v.AwayUntil = absences[v.Person]
	if v.Fresh() && !declinedPasskey && s.Identities.Site().Origin != "" {
		ring, err := s.Identities.Keyring(ctx, v.Person)
		if err != nil {
			return err
		}
		v.OfferPasskey = !ring.Has
	}
	if !v.Auditor {
		return nil
	}
	log, err := s.Audit.Status(ctx)
	if log.Lag > sealedWithin {
		v.UnsealedSince = time.Now().Add(-log.Lag)
	}
	return err
}

func browserZone(c echo.Context) *time.Location {
	if cookie, err := c.Cookie(zoneCookie); err == nil {
		if zone, ok := loadZone(cookie.Value); ok {
			return zone
		}
	}
	return time.UTC
}

// loadZone gives UTC for "", and never the host's own zone.
func loadZone(name string) (*time.Location, bool) {
	zone, err := time.LoadLocation(name)
	return zone, err == nil && name != "Local"
}

// Zone is the one in which the viewer reads times.
func (v viewer) Zone() *time.Location { return cmp.Or(v.zone, time.UTC) }

// nameOf takes a person's id, or an actor. Whatever names nobody in the policy stays as it is.
func (v viewer) nameOf(id string) string {
	id = strings.TrimPrefix(id, "person:")
	if v.policy == nil {
		return id
	}
	person, _ := v.policy.Person(id)
	return cmp.Or(person.Name, id)
}

func (v viewer) namesOf(ids []string) string {
	names := slices.Clone(ids)
	for i, id := range ids {
		names[i] = v.nameOf(id)
	}
	return strings.Join(names, ", ")
}

// scope is the filter that every read of the log starts from.
func (v viewer) scope() audit.Filter {
	if v.Auditor {
		return audit.Filter{}
	}
	return audit.Filter{Viewer: v.Person}
}
