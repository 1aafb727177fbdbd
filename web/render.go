package web

import (
	"bytes"
	"fmt"
	"html/template"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"assent/internal/visible"
)

// A page is what a template reads.
type page struct {
	Viewer viewer
	// Section is the part of the navigation that the page belongs to.
	Section string
	Back    Link
	// PasskeyOrigin is where passkeys work, or empty.
	PasskeyOrigin string
	Data          any // each page has a type of its own
}

// functions returns what templates call. Names and times are as the viewer knows them.
func functions(v viewer) template.FuncMap {
	return template.FuncMap{
		"visible": visible.String,
		"words":   func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"name":    func(id string) string { return visible.String(v.nameOf(id)) },
		"names":   func(ids []string) string { return visible.String(v.namesOf(ids)) },
		"list":    func(names []string) string { return visible.String(strings.Join(names, ", ")) },
		"iso":     func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"local":   func(t time.Time) time.Time { return t.In(v.Zone()) },
		"span":    roughly,
		"exactly": exactly,
	}
}

// parsePages pairs each template with the layout. They are embedded, so an error is a bug, and panics.
func parsePages() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(functions(viewer{})).ParseFS(files, "templates/layout.html"))
	names, _ := fs.Glob(files, "templates/*.html")
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[path.Base(name)] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return pages
}

// render writes a whole page or nothing.
func (s *site) render(c echo.Context, status int, name string, v viewer, data any) error {
	section, _, _ := strings.Cut(strings.TrimPrefix(c.Path(), "/web/"), "/")
	var html bytes.Buffer
	own, err := s.pages[name].Clone()
	if err == nil {
		err = own.Funcs(functions(v)).ExecuteTemplate(&html, "layout.html", page{v, section, s.Back, s.Identities.Site().Origin, data})
	}
	if err != nil {
		return fmt.Errorf("render %s: %w", name, err)
	}
	return c.HTMLBlob(status, html.Bytes())
}

// exactly writes a duration unrounded, such as "1 h 30 min".
func exactly(d time.Duration) string {
	var parts []string
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{time.Hour, "h"}, {time.Minute, "min"}, {time.Second, "s"}} {
		if n := d / unit.length; n > 0 {
			parts, d = append(parts, fmt.Sprintf("%d %s", n, unit.name)), d%unit.length
		}
	}
	return strings.Join(parts, " ")
}

// roughly writes a duration in its one largest unit.
func roughly(d time.Duration) string {
	switch {
	case d < time.Second:
		return "under 1 s"
	case d < time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
