package edge

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
)

func requestFrom(peer string, forwarded ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.RemoteAddr, r.Header["X-Forwarded-For"] = peer, forwarded
	return r
}

func TestOnlyATrustedProxyNamesTheSender(t *testing.T) {
	t.Parallel()
	proxies, err := ParseProxies([]string{"10.0.0.0/8", " ::1 ", ""})
	if err != nil {
		t.Fatal(err)
	}
	for want, r := range map[string]*http.Request{
		"127.0.0.1": requestFrom("127.0.0.1:1", "192.0.2.1"),
		"10.0.0.1":  requestFrom("10.0.0.1:1"),
		"10.0.0.2":  requestFrom("10.0.0.2:1", "192.0.2.1, unknown"),
		"192.0.2.2": requestFrom("10.0.0.1:1", "192.0.2.1, 192.0.2.2"),
		"192.0.2.3": requestFrom("[::1]:1", "192.0.2.1", "192.0.2.3, 10.1.1.1"),
		"192.0.2.4": requestFrom("[::ffff:10.0.0.1]:1", "192.0.2.4:5678"),
	} {
		if got := proxies.sender(r).String(); got != want {
			t.Errorf("%s forwarding for %q gave %s, want %s", r.RemoteAddr, r.Header["X-Forwarded-For"], got, want)
		}
	}
}

func TestAddressesThatKeepFailingQueueAndDelayNoOther(t *testing.T) {
	t.Parallel()
	wrong := errors.New("wrong")
	g, noisy, quiet := NewGuesses(wrong), requestFrom("[2001:db8::1]:1"), requestFrom("192.0.2.1:1")
	try := func(ctx context.Context, r *http.Request, lookUp func() error) error {
		_, err := Try(ctx, g, r, func() (struct{}, error) { return struct{}{}, lookUp() })
		return err
	}
	g.left[Bucket(noisy)].SetLimit(0) // time gives nothing back
	for range failuresPerMinute {
		_ = try(t.Context(), noisy, func() error { return wrong })
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	right := func() error { return nil }
	err := try(t.Context(), noisy, func() error {
		if err := try(impatient, requestFrom("[2001:db8::2]:1"), right); !errors.Is(err, context.Canceled) {
			t.Errorf("a second look-up from the noisy network did not wait its turn: %v", err)
		}
		return try(impatient, quiet, right)
	})
	if err != nil {
		t.Errorf("a right secret was delayed: %v", err)
	}
}
