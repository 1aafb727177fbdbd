package web

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/audit"
)

const pageSize = 50

var outcomes = []string{string(client.Pending), string(client.Confirmed), string(client.Declined), string(client.Expired), string(client.Failed)}

// scope is the filter that every read of the log starts from.
func (v viewer) scope() audit.Filter {
	if v.Auditor {
		return audit.Filter{}
	}
	return audit.Filter{Viewer: v.Person}
}

// A searchForm is the log's filter as the query string gives it.
type searchForm struct{ url.Values }

func readSearch(c echo.Context) searchForm {
	s := searchForm{url.Values{}}
	for _, name := range []string{"q", "outcome", "action", "person", "client", "from", "to"} {
		if value := strings.TrimSpace(c.QueryParam(name)); value != "" {
			s.Set(name, value)
		}
	}
	return s
}

// filter reads dates as whole days in UTC, both included.
func (s searchForm) filter(v viewer) (f audit.Filter, err error) {
	f = v.scope()
	f.Text, f.Outcome, f.Action, f.Person, f.Client = s.Get("q"), s.Get("outcome"), s.Get("action"), s.Get("person"), s.Get("client")
	if f.Outcome != "" && f.Outcome != "host" && !slices.Contains(outcomes, f.Outcome) {
		return f, refuse(http.StatusBadRequest, "There is no such outcome", "Choose one of "+strings.Join(outcomes, ", ")+".")
	}
	if f.From, err = s.day("from", 0); err == nil {
		f.To, err = s.day("to", 1)
	}
	return f, err
}

func (s searchForm) day(name string, plus int) (time.Time, error) {
	if !s.Has(name) {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, s.Get(name))
	if err != nil {
		return day, refuse(http.StatusBadRequest, "That is not a date", fmt.Sprintf("Write %q as year-month-day, such as 2026-03-31.", name))
	}
	return day.AddDate(0, 0, plus), nil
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

type logPage struct {
	Search searchForm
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

func rowsOf(found []audit.Row) []logRow {
	rows := make([]logRow, len(found))
	for i, r := range found {
		rows[i] = logRow{Row: r, State: string(client.Pending), Summary: r.Head.Question}
		switch {
		case r.Head.Transaction == "":
			rows[i].State, rows[i].Summary = "host", describe(r.Head)
		case r.End != nil:
			rows[i].State = r.End.Event
		}
	}
	return rows
}

func (s *site) showLog(c echo.Context, v viewer) error {
	ctx, p := c.Request().Context(), logPage{Search: readSearch(c), Paged: c.QueryParam("before") != "", Outcomes: outcomes}
	f, err := p.Search.filter(v)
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
	p.Rows = rowsOf(found)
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

const jsonLines = "application/jsonl"

func (s *site) export(c echo.Context, v viewer) error {
	f, err := readSearch(c).filter(v)
	if err != nil {
		return err
	}
	name := "assent-" + time.Now().UTC().Format(time.DateOnly)
	if strings.HasSuffix(c.Path(), ".csv") {
		return s.Audit.ExportCSV(c.Request().Context(), download(c, name+".csv", "text/csv; charset=utf-8"), f)
	}
	return s.Audit.ExportJSONL(c.Request().Context(), download(c, name+".jsonl", jsonLines), f)
}

// downloadLimit keeps downloads, each of which occupies a database connection, from starving approvals.
type downloadLimit chan struct{}

func newDownloadLimit() downloadLimit { return make(downloadLimit, 2) }

func (t downloadLimit) wrap(h func(echo.Context, viewer) error) func(echo.Context, viewer) error {
	return func(c echo.Context, v viewer) error {
		select {
		case t <- struct{}{}:
			defer func() { <-t }()
			return h(c, v)
		case <-time.After(5 * time.Second):
			return refuse(http.StatusTooManyRequests, "Other exports are running", "Try again when they have finished.")
		}
	}
}

func download(c echo.Context, name, contentType string) io.Writer {
	c.Response().Header().Set(echo.HeaderContentType, contentType)
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf("attachment; filename=%q", name))
	return deadlineWriter{c.Response()}
}

// deadlineWriter gives up on a browser that has stopped reading.
type deadlineWriter struct{ w http.ResponseWriter }

func (d deadlineWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(d.w).SetWriteDeadline(time.Now().Add(30 * time.Second))
	return d.w.Write(p)
}
