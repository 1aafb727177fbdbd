package login_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/gate/login"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEnvironmentWinsOverTheSavedLoginAndNeverMixesWithIt(t *testing.T) {
	for _, name := range []string{"XDG_CONFIG_HOME", "ASSENT_CLIENT_ID", "ASSENT_CLIENT_SECRET", "ASSENT_CLIENT_SECRET_FILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("ASSENT_URL", "https://other.example.com")
	if _, err := login.Find(); !errors.Is(err, login.ErrNone) {
		t.Fatalf("found %v", err)
	}
	dir, err := login.Dir()
	must(t, err)
	saved := login.Login{URL: "https://assent.example.com", ClientID: "login/developer/a", Secret: "s", Person: "developer"}
	saved.Source, err = saved.Save(dir)
	must(t, err)
	if got, err := login.Find(); got != saved || err != nil {
		t.Errorf("found %+v, %v", got, err)
	}

	t.Setenv("ASSENT_CLIENT_ID", "ci")
	if got, err := login.Find(); err == nil {
		t.Errorf("with no secret, found %+v", got)
	}
	t.Setenv("ASSENT_CLIENT_SECRET", "t")
	if got, err := login.Find(); got.URL != "https://other.example.com" || got.Secret != "t" || err != nil {
		t.Errorf("found %+v, %v", got, err)
	}

	must(t, os.WriteFile(saved.Source, []byte("{"), 0o600))
	if _, err := login.Saved(); !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("a damaged file gave %v", err)
	}
}

func TestPlainHTTPGoesOnlyToLoopback(t *testing.T) {
	t.Parallel()
	for url, allowed := range map[string]bool{
		"http://127.0.0.1:8080": true, "http://localhost": true, "http://[::1]:80": true, "https://assent.example.com": true,
		"http://assent.example.com": false, "HTTP://192.0.2.1": false, "http://localhost.example.com": false, "assent.example.com": false,
	} {
		if _, err := (login.Login{URL: url, ClientID: "a", Secret: "b"}).Client(); (err == nil) != allowed {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestPrivateAuthorityIsTrustedAndAnotherHostsSecretStaysHome(t *testing.T) {
	t.Parallel()
	host := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if secret := r.FormValue("client_secret"); secret != "" {
			t.Errorf("the host was sent %q", secret)
		}
		fmt.Fprint(w, `{"device_code": "d", "verification_uri": "link", "expires_in": 600, "client_id": "c", "client_secret": "new"}`)
	}))
	defer host.Close()
	earlier := login.Login{URL: "https://other.example.com", ClientID: "a", Secret: "old"}
	show := func(client.LoginAttempt) {}
	if _, _, err := (login.Login{URL: host.URL}).Obtain(t.Context(), "laptop", earlier, show); !strings.Contains(fmt.Sprint(err), "authority") {
		t.Errorf("an unknown authority gave %v", err)
	}

	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")}))
	ca, err := login.Certificates([]byte("\uFEFF" + strings.ReplaceAll(certificate+key, "\n", "\r\n")))
	must(t, err)
	got, _, err := login.Login{URL: host.URL + "/", CA: ca}.Obtain(t.Context(), "laptop", earlier, show)
	if want := (login.Login{URL: host.URL, CA: certificate, ClientID: "c", Secret: "new"}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
