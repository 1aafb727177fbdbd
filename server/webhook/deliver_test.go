package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestAttemptsLastAboutADay(t *testing.T) {
	t.Parallel()
	var total time.Duration
	for attempt := 1; attempt < maxAttempts; attempt++ {
		total += backOff(attempt)
	}
	if total < giveUpAfter || total > giveUpAfter+longestWait {
		t.Errorf("the waits come to %v", total)
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "4000000000": giveUpAfter,
		time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour,
	} {
		if got := retryAfter(header).Round(time.Minute); got != want {
			t.Errorf("%q asks for %v, want %v", header, got, want)
		}
	}
}

func TestAFailedLookUpNamesNoHost(t *testing.T) {
	t.Parallel()
	lookup := &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", Name: "token.example.com"}}
	got := withoutURL(&url.Error{Op: "Post", URL: "https://token.example.com/token", Err: lookup}).Error()
	if strings.Contains(got, "token") || !strings.Contains(got, "no such host") {
		t.Errorf("got %q", got)
	}
}

func TestAWrongCertificateNamesNoHost(t *testing.T) {
	t.Parallel()
	mismatch := (&x509.Certificate{DNSNames: []string{"example.com"}}).VerifyHostname("token.example.com")
	got := withoutURL(&url.Error{Op: "Post", URL: "https://token.example.com", Err: &tls.CertificateVerificationError{Err: mismatch}}).Error()
	if strings.Contains(got, "token") || !strings.Contains(got, "certificate") {
		t.Errorf("got %q", got)
	}
}
