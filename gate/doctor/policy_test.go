package doctor

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"assent/gate/install"
	"assent/gate/login"
)

func TestPolicyHealthIsReadFromTheHost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		code       int
		body, want string
	}{
		{200, `{"status":"ok"}`, "ok: the host accepted"},
		{503, `{"status":"policy_refused","since":"2026-03-01T09:30:00Z"}`, "FAIL: the host refused its policy file at 2026-03-01T09:30:00Z; the last good one is in force"},
		{404, `{"code":"not_found"}`, ""},
		{503, `<html>No upstream</html>`, "warn: cannot tell"},
		{200, `<html>Sign in</html>`, "warn: cannot tell"},
		{302, ``, "warn: cannot tell"},
	} {
		host := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/assent/health/policy" || r.Header.Get("Authorization") != "" {
				t.Errorf("got a request for %s with %v", r.URL, r.Header)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.code)
			_, _ = io.WriteString(w, c.body)
		}))
		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw})
		got := ""
		checkPolicy(t.Context(), login.Login{URL: host.URL + "/assent/", ClientID: "cli", Secret: "s", CA: string(authority)}, func(_ string, f install.Diagnosis) {
			switch {
			case f.OK:
				got += "ok: " + f.Text
			case f.Warning:
				got += "warn: " + f.Text
			default:
				got += "FAIL: " + f.Text
			}
		})
		host.Close()
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%d %s: got %q, want %q", c.code, c.body, got, c.want)
		}
	}
}
