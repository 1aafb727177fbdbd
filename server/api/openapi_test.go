package api_test

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"assent/server/servertest"
)

// spec is openapi.yaml with its objects closed, so that a field it leaves out fails a test too.
var spec = sync.OnceValues(func() (*openapi3.T, error) {
	doc, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err != nil {
		return nil, err
	}
	for _, schema := range doc.Components.Schemas {
		if extra := &schema.Value.AdditionalProperties; extra.Has == nil && extra.Schema == nil {
			extra.Has = new(false)
		}
	}
	return doc, doc.Validate(context.Background())
})

var transactionID = regexp.MustCompile(`^/api/transaction/[^/]+/`)

// conforms checks a reply against the description of its route. Off the routes there are only refusals.
func conforms(req *http.Request, r reply) error {
	doc, err := spec()
	if err != nil {
		return err
	}
	route := &routers.Route{Spec: doc}
	if item := doc.Paths.Value(transactionID.ReplaceAllString(req.URL.Path, "/api/transaction/{id}/")); item != nil {
		route.Operation = item.GetOperation(req.Method)
	}
	if route.Operation == nil {
		problem := doc.Components.Responses["Problem"]
		route.Operation = &openapi3.Operation{Responses: openapi3.NewResponses(openapi3.WithStatus(404, problem), openapi3.WithStatus(405, problem))}
	}
	return openapi3filter.ValidateResponse(req.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, Route: route},
		Status:                 r.status,
		Header:                 r.header,
		Body:                   io.NopCloser(strings.NewReader(r.body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
}

func TestEveryDescribedRouteIsServed(t *testing.T) {
	t.Parallel()
	nobody := caller{t: t, h: servertest.New(t)}
	doc, err := openapi3.NewLoader().LoadFromData([]byte(nobody.get("/openapi.yaml").want(http.StatusOK).body))
	if err != nil {
		t.Fatal(err)
	}
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			r := nobody.send(nobody.request(method, strings.ReplaceAll(path, "{id}", "x"), ""))
			public := operation.Security != nil && len(*operation.Security) == 0
			if refused := r.status == http.StatusUnauthorized; refused == public || r.status == http.StatusNotFound {
				t.Errorf("%s %s answered %d to a caller with no token", method, path, r.status)
			}
		}
	}
	nobody.get("/api/transactions").wantError(404, "route_not_found")
	nobody.get(route("x", "cancel")).wantError(405, "method_not_allowed")
}

func TestReplyThatStraysFromTheDescriptionIsCaught(t *testing.T) {
	t.Parallel()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "/health/live", nil)
	if err != nil {
		t.Fatal(err)
	}
	for body, valid := range map[string]bool{`{"status":"ok"}`: true, `{}`: false, `{"status":"fine"}`: false, `{"status":"ok","extra":1}`: false} {
		r := reply{status: http.StatusOK, header: http.Header{"Content-Type": {"application/json"}}, body: body}
		if err := conforms(req, r); (err == nil) != valid {
			t.Errorf("%s: got %v, want valid = %v", body, err, valid)
		}
	}
}
