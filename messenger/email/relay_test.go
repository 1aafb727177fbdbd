package email

import (
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"smtp://localhost:25": "NoTLS", "smtp://127.0.0.1": "NoTLS", "smtp://[::1]": "NoTLS",
		"smtp://example.com": "TLSMandatory", "smtp://localhost.example.com": "TLSMandatory", "smtp://192.0.2.1": "TLSMandatory",
	} {
		r, err := parseRelay(address)
		if err != nil {
			t.Fatal(err)
		}
		if client, err := r.client(&smtpLogin{}); err != nil || client.TLSPolicy() != want { // nothing is dialled
			t.Errorf("%s: want %s, got %v", address, want, err)
		}
	}
}

func TestNoLetterIsWrittenForAnUnknownCertificate(t *testing.T) {
	t.Parallel()
	selfSigned := httptest.NewTLSServer(nil)
	t.Cleanup(selfSigned.Close)
	r, err := parseRelay("smtps://" + selfSigned.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	err = r.send(t.Context(), func() (*letter, error) { return nil, errors.New("written") })
	if err == nil || !strings.Contains(err.Error(), "certificate") || errors.Is(err, errRefused) {
		t.Errorf("got %v", err)
	}
}
