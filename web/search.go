package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"assent/audit"
	"assent/internal/period"
)

// A searchForm is the log's filter as the query string gives it.
type searchForm struct{ url.Values }

func readSearch(c echo.Context) searchForm {
	s := searchForm{url.Values{}}
	for _, name := range []string{"q", "outcome", "action", "person", "client", "from", "to", "tz"} {
		if value := strings.TrimSpace(c.QueryParam(name)); value != "" {
			s.Set(name, value)
		}
	}
	if !s.hasDates() {
		s.Del("tz")
	}
	return s
}

func (s searchForm) hasDates() bool { return s.Has("from") || s.Has("to") }

// daysIn is the viewer's zone until dates are chosen. From then on the address says, so that it selects the same for everyone.
func (s searchForm) daysIn(v viewer) string {
	if s.hasDates() {
		return cmp.Or(s.Get("tz"), "UTC")
	}
	return v.Zone().String()
}

func (s *site) filter(ctx context.Context, form searchForm, v viewer) (f audit.Filter, err error) {
	f = v.scope()
	f.Text, f.Outcome, f.Action, f.Person, f.Client = form.Get("q"), form.Get("outcome"), form.Get("action"), v.personCalled(form.Get("person")), form.Get("client")
	if f.Outcome != "" && f.Outcome != "host" && !slices.Contains(outcomes, f.Outcome) {
		return f, refuse(http.StatusBadRequest, "There is no such outcome", "Choose one of "+strings.Join(outcomes, ", ")+".")
	}
	if f.From, f.To, err = form.days(); err == nil && f.Text != "" {
		f.Meanings, err = s.meanings(ctx, audit.Terms(f.Text), v)
	}
	return f, err
}

// days includes both ends.
func (s searchForm) days() (from, to time.Time, err error) {
	if from, err = s.day("from", 0); err == nil {
		to, err = s.day("to", 1)
	}
	if err == nil && !to.IsZero() && !from.Before(to) {
		err = refuse(http.StatusBadRequest, "From is after To", "No day lies between them. Go back, and swap the two dates.")
	}
	return from, to, err
}

func (s searchForm) day(name string, plus int) (time.Time, error) {
	if !s.Has(name) {
		return time.Time{}, nil
	}
	zone, known := loadZone(s.Get("tz"))
	if !known {
		return time.Time{}, refuse(http.StatusBadRequest, "There is no such time zone", `Write "tz" as a name such as Europe/Berlin, or leave it out for UTC.`)
	}
	day, err := time.ParseInLocation(time.DateOnly, s.Get(name), zone)
	if err != nil {
		return day, refuse(http.StatusBadRequest, "That is not a date", fmt.Sprintf("Write %q as year-month-day, such as 2026-03-31.", name))
	}
	return period.Midnight(day, plus), nil
}

// personCalled turns a name into its person's id. An id, or a name that two people share, stays as it is.
func (v viewer) personCalled(name string) string {
	var ids []string
	for _, person := range v.policy.People() {
		if person.ID == name {
			return name
		} else if strings.EqualFold(person.Name, name) || strings.EqualFold(person.ID, name) {
			ids = append(ids, person.ID)
		}
	}
	if len(ids) != 1 {
		return name
	}
	return ids[0]
}

// meanings finds the people whom the words of a search name, and the cards whose label one is.
func (s *site) meanings(ctx context.Context, terms []string, v viewer) (map[string]audit.Meaning, error) {
	names, err := s.namesByPerson(ctx, v)
	meanings := map[string]audit.Meaning{}
	for i := 0; i < len(terms) && err == nil; i++ {
		var m audit.Meaning
		for person, words := range names {
			if slices.ContainsFunc(words, func(word string) bool { return namedBy(word, terms[i]) }) {
				m.People = append(m.People, person)
			}
		}
		m.Transactions, err = s.Approvals.Cards.Labelled(ctx, terms[i])
		if len(m.People)+len(m.Transactions) > 0 {
			meanings[terms[i]] = m
		}
	}
	return meanings, err
}

// namedBy needs three letters of a longer name, or the start of any word would find somebody.
func namedBy(name, term string) bool {
	return name == term || utf8.RuneCountInString(term) >= 3 && strings.HasPrefix(name, term)
}

// namesByPerson returns the words of each person's id, of their name, and of the names of their accounts in messengers.
func (s *site) namesByPerson(ctx context.Context, v viewer) (map[string][]string, error) {
	names := map[string][]string{}
	for _, person := range v.policy.People() {
		names[person.ID] = audit.Terms(person.ID + " " + person.Name)
	}
	accounts, err := s.Identities.Directory(ctx)
	for _, a := range accounts {
		if a.InChat() {
			names[a.Person] = append(names[a.Person], audit.Terms(a.Name)...)
		}
	}
	return names, err
}

// At returns the address of a page with this search.
func (s searchForm) At(path string) string {
	return (&url.URL{Path: path, RawQuery: s.Encode()}).String()
}

func (s searchForm) before(cursor string) string {
	older := searchForm{maps.Clone(s.Values)}
	older.Set("before", cursor)
	return older.At("/web/log")
}
