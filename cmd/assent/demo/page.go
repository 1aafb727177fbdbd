package demo

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"assent/audit"
	"assent/internal/qr"
	"assent/messenger/telegram/telegramsim"
)

//go:embed static
var static embed.FS

// routes puts the page in front of the host's API.
func (d *Demo) routes(api http.Handler, addr net.Addr) http.Handler {
	page := http.NewServeMux()
	page.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, static, "static/index.html") })
	page.Handle("GET /demo/static/", http.StripPrefix("/demo", http.FileServerFS(static)))
	page.HandleFunc("GET /demo/state", d.state)
	page.HandleFunc("GET /demo/qr.png", d.picture)
	page.HandleFunc("POST /demo/tasks/{task}", act(d.startTask))
	page.HandleFunc("POST /demo/phones/{phone}/{move}", act(d.usePhone))

	all, guarded := http.NewServeMux(), d.guard(page, addr)
	all.Handle("/{$}", guarded)
	all.Handle("/demo/", guarded)
	all.Handle("/web/", d.guard(d.asManager(api), addr))
	all.Handle("/", api)
	return all
}

// guard keeps other web sites from tapping the phones, whether by a form or by DNS rebinding.
func (d *Demo) guard(page http.Handler, addr net.Addr) http.Handler {
	private := onLoopback(addr.String())
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if private && !onLoopback(r.Host) {
			http.Error(w, "Open the demo at the address that it printed.", http.StatusForbidden)
			return
		}
		<-d.agent.ready
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
		page.ServeHTTP(w, r)
	}))
}

func onLoopback(address string) bool {
	name := (&url.URL{Host: address}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

// A pageState is all that the page shows.
type pageState struct {
	Agent  screen                           `json:"agent"`
	Phones map[string][]telegramsim.Message `json:"phones"`
	Trail  []trailRow                       `json:"trail"`
}

// state is polled. A stream would take one of the six connections that a browser allows, for each tab.
func (d *Demo) state(w http.ResponseWriter, r *http.Request) {
	const newest = 100
	trail, err := d.trail(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	shown, _ := d.agent.snapshot()
	phones := map[string][]telegramsim.Message{"developer": d.developer.Messages(), "manager": d.manager.Messages()}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(pageState{shown, phones, trail[max(len(trail)-newest, 0):]})
}

func (d *Demo) picture(w http.ResponseWriter, r *http.Request) {
	shown, _ := d.agent.snapshot()
	picture, err := qr.PNG(shown.Link)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(picture)
}

// act replies with a line for the page to flash: the toast, or what went wrong.
func act(do func(*http.Request) (toast string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		toast, err := do(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprint(w, toast)
	}
}

func (d *Demo) startTask(r *http.Request) (string, error) {
	if tasks[r.PathValue("task")] == nil {
		return "", errors.New("there is no such demo")
	}
	d.agent.start(r.PathValue("task"))
	return "", nil
}

func (d *Demo) phone(name string) *telegramsim.Phone {
	return map[string]*telegramsim.Phone{"developer": d.developer, "manager": d.manager}[name]
}

func (d *Demo) usePhone(r *http.Request) (string, error) {
	phone := d.phone(r.PathValue("phone"))
	if phone == nil {
		return "", errors.New("there is no such phone")
	}
	switch r.PathValue("move") {
	case "scan":
		shown, _ := d.agent.snapshot()
		if shown.Link == "" {
			return "", errors.New("no QR code is shown")
		}
		return "", phone.Open(shown.Link)
	case "send":
		phone.Send(r.PostFormValue("text"))
		return "", nil
	case "tap":
		return tap(r.Context(), phone, r.PostFormValue("message"), r.PostFormValue("button"))
	}
	return "", errors.New("a phone can scan, send and tap")
}

func tap(ctx context.Context, phone *telegramsim.Phone, message, button string) (string, error) {
	messages := phone.Messages()
	i := slices.IndexFunc(messages, func(m telegramsim.Message) bool { return strconv.Itoa(m.ID) == message })
	if i < 0 {
		return "", errors.New("there is no such message")
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return phone.Tap(ctx, messages[i], button)
}

// A trailRow is one of a transaction's audit entries, in brief.
type trailRow struct {
	Time        time.Time `json:"time"`
	Transaction string    `json:"transaction"`
	Event       string    `json:"event"`
	Actor       string    `json:"actor"`
	Detail      string    `json:"detail"`
}

// trail reads the real log, oldest first.
func (d *Demo) trail(ctx context.Context) ([]trailRow, error) {
	rows := []trailRow{}
	err := d.Audit.Each(ctx, audit.Filter{}, func(e audit.Stored) error {
		if e.Transaction != "" {
			rows = append(rows, trailRow{e.Time, e.Transaction, e.Event, e.Actor, detail(e.Entry)})
		}
		return nil
	})
	return rows, err
}

func detail(e audit.Entry) string {
	switch e.Event {
	case "step_started":
		return fmt.Sprintf("step %d, for %s", e.Step, strings.Join(e.Approvers, ", "))
	case "delivered":
		return fmt.Sprintf("to %s:%s", e.Channel, e.Account)
	}
	return cmp.Or(e.Question, e.Note, e.Reason)
}
