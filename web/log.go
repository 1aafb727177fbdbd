package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/audit"
)

const pageSize = 50

var outcomes = []string{string(client.Pending), string(client.Confirmed), string(client.Declined), string(client.Expired), string(client.Failed)}

type logPage struct {
	Search searchForm
	// DaysIn is the time zone of the form's dates.
	DaysIn string
	Rows   []logRow
	// Older is the address of the next page, if there is one. Paged is set past the first.
	Older string
	Paged bool

	Outcomes                 []string
	Actions, People, Clients []string // suggestions
}

// A logRow is one transaction, or one event of the host's, in a list.
type logRow struct {
	audit.Row
	State, Summary string
}

func (v viewer) rowsOf(found []audit.Row) []logRow {
	rows := make([]logRow, len(found))
	for i, r := range found {
		rows[i] = logRow{Row: r, State: string(client.Pending), Summary: questionOf(r.Head)}
		switch {
		case r.Head.Transaction == "":
			rows[i].State, rows[i].Summary = "host", v.describe(r.Head)
		case r.End != nil:
			rows[i].State = r.End.Event
		}
		if r.Altered { // so that it passes for no outcome
			rows[i].State, rows[i].Summary = "altered", cmp.Or(rows[i].Summary, "An entry that cannot be read")
		}
	}
	return rows
}

func questionOf(created audit.Entry) string {
	if created.Erased() {
		return "A request that has been redacted"
	}
	return created.Question
}

func (s *site) showLog(c echo.Context, v viewer) error {
	ctx, p := c.Request().Context(), logPage{Search: readSearch(c), Paged: c.QueryParam("before") != "", Outcomes: outcomes}
	f, err := s.filter(ctx, p.Search, v)
	if err != nil {
		return err
	}
	found, err := s.Audit.List(ctx, f, c.QueryParam("before"), pageSize+1)
	if err != nil {
		return err
	}
	if len(found) > pageSize {
		found = found[:pageSize]
		p.Older = p.Search.before(found[pageSize-1].Cursor)
	}
	p.Rows = v.rowsOf(found)
	p.DaysIn = p.Search.daysIn(v)
	p.suggest()
	return s.render(c, http.StatusOK, "log.html", v, p)
}

// suggest offers only names from the rows shown, which the viewer may see anyway.
func (p *logPage) suggest() {
	for _, r := range p.Rows {
		p.Actions, p.Clients, p.People = append(p.Actions, r.Head.Action), append(p.Clients, r.Head.Client), append(p.People, r.Head.Requester)
		for _, actor := range r.ApprovedBy {
			if person, ok := strings.CutPrefix(actor, "person:"); ok {
				p.People = append(p.People, person)
			}
		}
	}
	for _, names := range []*[]string{&p.Actions, &p.Clients, &p.People} {
		slices.Sort(*names)
		*names = slices.DeleteFunc(slices.Compact(*names), func(name string) bool { return name == "" })
	}
}
