package push

import (
	"crypto/ecdh"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"assent/approval/identity"
)

// DefaultServices are the push services of Chrome and its kin, Firefox, Safari and Edge. A subscription's
// endpoint comes from whoever is signed in, so without a list the host would post to any address they liked.
var DefaultServices = []string{"https://fcm.googleapis.com", "https://*.push.services.mozilla.com", "https://*.push.apple.com", "https://*.notify.windows.com"}

const maxEndpoint = 2048 // bytes

func checkServices(services []string) error {
	for _, service := range services {
		u, err := url.Parse(service)
		if err != nil || service != u.Scheme+"://"+strings.ToLower(u.Host) || u.Host == "" || u.Scheme != "https" && !isPlainLoopback(u) {
			return fmt.Errorf("--push-services: %q should look like https://push.example.com or https://*.example.com, with no path", service)
		}
	}
	return nil
}

func isPlainLoopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "http" && ip.IsLoopback()
}

// Check refuses a subscription that nothing can, or may, be sent to. Its error is written for the subscriber.
func (s *Sender) Check(sub identity.Subscription) error {
	u, err := url.Parse(sub.Endpoint)
	if err != nil || len(sub.Endpoint) > maxEndpoint || u.User != nil || u.Host == "" {
		return errors.New("the subscription has no valid address")
	}
	if !slices.ContainsFunc(s.cfg.Services, func(service string) bool { return isAt(u, service) }) {
		return fmt.Errorf("%.100q is not one of this host's push services, which its operator sets with --push-services", u.Scheme+"://"+u.Host)
	}
	point, pointErr := base64.RawURLEncoding.DecodeString(sub.Keys.P256dh)
	secret, secretErr := base64.RawURLEncoding.DecodeString(sub.Keys.Auth)
	if _, err := ecdh.P256().NewPublicKey(point); errors.Join(err, pointErr, secretErr) != nil || len(secret) != 16 {
		return errors.New("the subscription has no valid keys")
	}
	return nil
}

func isAt(u *url.URL, service string) bool {
	scheme, host, _ := strings.Cut(service, "://")
	if parent, wildcard := strings.CutPrefix(host, "*."); wildcard {
		label, rest, _ := strings.Cut(u.Host, ".")
		return u.Scheme == scheme && rest == parent && strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
	}
	return u.Scheme == scheme && u.Host == host
}
