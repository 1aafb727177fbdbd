package slack

import (
	_ "embed"
	"html/template"
	"net/http"
	"sync"
)

//go:embed link.html
var linkHTML string

var linkPage = sync.OnceValue(func() *template.Template { return template.Must(template.New("link").Parse(linkHTML)) })

// couldBeToken tells a link's token from a mistyped command, and from anything that is more than one word.
func couldBeToken(s string) bool { return shaped(s, "") && 16 <= len(s) && len(s) <= 64 }

// ServeHTTP serves the page that links lead to. Slack has no link that passes a token to an app, so
// the page shows the command to send. It looks nothing up, and so does not reveal whether a token is valid.
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	switch token := r.URL.Query().Get("start"); {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "This page can only be read.", http.StatusMethodNotAllowed)
	case !couldBeToken(token):
		http.Error(w, "This link is incomplete. Copy all of it, or ask for a new one.", http.StatusBadRequest)
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		page := struct {
			Command string
			Home    *workspace
		}{slashCommand + " " + token, a.home.Load()}
		if err := linkPage().Execute(w, page); err != nil {
			a.Log.Debug("cannot send the Slack link's page", "error", err)
		}
	}
}
