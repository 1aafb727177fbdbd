package surface_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"assent/internal/surface"
)

func module(files map[string]string) *surface.Module {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "'", "`"))}
	}
	return surface.Open("shop", tree)
}

func want(t *testing.T, got []string, err error, lines ...string) {
	t.Helper()
	if err != nil || !slices.Equal(got, lines) {
		t.Fatalf("error %v, and the listing is:\n%s", err, strings.Join(got, "\n"))
	}
}

func TestAPIHoldsWhatAnotherModuleCanUse(t *testing.T) {
	t.Parallel()
	got, err := module(map[string]string{
		"cart/cart.go": `package cart
import "time"
type State int
const (Open State = iota; Paid; hidden)
const Life = 2 * time.Hour
var ErrEmpty error
type Cart struct { ID string 'json:"id"'; Owner struct { Name string }; total int }
type Till interface { Ring(c Cart) (err error) }
type row struct { Key string }
func New(a, b string, each func(n int)) (c *Cart, err error) { return }
func (c *Cart) Total() int { return c.total }
func (c *Cart) clear() {}
func (row) String() string { return "" }`,
		"cart/cart_test.go":    "package cart\nfunc Helper() {}",
		"cart/cart_windows.go": "package cart\nfunc Map[T any](T) {}",
		"internal/db/db.go":    "package db\nfunc Open() {}",
		"cmd/shop/main.go":     "package main\nfunc Run() {}",
	}).API()
	want(t, got, err,
		"go cart: const Life = 2 * time.Hour",
		"go cart: const Open State = 0",
		"go cart: const Paid State = 1",
		"go cart: func (*Cart) Total() int",
		"go cart: func Map[T any](T)",
		"go cart: func New(string, string, func(int)) (*Cart, error)",
		"go cart: type Cart struct",
		"go cart: type Cart struct, ID string `json:\"id\"`",
		"go cart: type Cart struct, Owner struct",
		"go cart: type Cart struct, Owner struct, Name string",
		"go cart: type State int",
		"go cart: type Till interface{Ring(Cart) error}",
		"go cart: var ErrEmpty error")
}

func TestRoutesFollowConstantsAndVariables(t *testing.T) {
	t.Parallel()
	m := module(map[string]string{
		"cart/cart.go": "package cart\nconst Path = \"/carts/\"",
		"web/web.go": `package web
import ("net/http"; "os"; "shop/cart"; "example.com/echo")
type hook struct { path string }
func routes(e *echo.Echo, mux *http.ServeMux) {
	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, cart.Path+":id", nil)
	for _, path := range []string{"/a", "/b"} { e.POST(path, nil) }
	for _, h := range []hook{{path: "/hook"}} { mux.Handle(h.path, nil) }
	e.StaticFS("/static", nil)
	mux.Handle("/", e)
	mux.Handle("/{$}", e)
	if os.Getenv("SHOP_DEBUG") == "YES" { mux.Handle("GET /debug", nil) }
}`,
	})
	got, err := m.Routes("web")
	want(t, got, err, "route /a POST", "route /b POST", "route /carts/:id GET", "route /carts/:id HEAD", "route /debug GET", "route /hook *",
		"route /static/* GET")
	got, err = m.Variables("web")
	want(t, got, err, "variable SHOP_DEBUG")
}

func TestARouteThatCannotBeReadIsAnError(t *testing.T) {
	t.Parallel()
	_, err := module(map[string]string{"web/web.go": "package web\nfunc add(e echo, path string) {\ne.GET(path, nil) }"}).Routes("web")
	if err == nil || !strings.Contains(err.Error(), "web/web.go:3") {
		t.Fatalf("got %v", err)
	}
}

func TestAChangedLineIsBothRemovedAndAdded(t *testing.T) {
	t.Parallel()
	removed, added := surface.Changes([]string{"func A()", "func B()"}, []string{"func A()", "func B(int)", "func C()"})
	want(t, removed, nil, "func B()")
	want(t, added, nil, "func B(int)", "func C()")
}
