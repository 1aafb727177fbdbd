package receipt

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const fetchTimeout = 10 * time.Second

// PublicKeys are a host's public keys, by id.
type PublicKeys map[string]ed25519.PublicKey

// ReadKeys reads a JSON Web Key Set, and keeps its Ed25519 keys.
func ReadKeys(r io.Reader) (PublicKeys, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	var set struct {
		Keys []struct{ Kty, Crv, Kid, X string }
	}
	// The decoder's error is left out: it can quote the file, which may be the host's secret one.
	if json.Unmarshal([]byte(text), &set) != nil {
		return nil, errors.New("it is not a JSON Web Key Set, as assent receipt keys prints")
	}
	keys := PublicKeys{}
	for _, k := range set.Keys {
		if k.Kty != "OKP" || k.Crv != "Ed25519" {
			continue
		}
		if keys[k.Kid], err = base64.RawURLEncoding.DecodeString(k.X); err != nil || len(keys[k.Kid]) != ed25519.PublicKeySize {
			return nil, fmt.Errorf("the key %.64q is damaged: save the keys again with assent receipt keys", k.Kid)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("it contains no Ed25519 public key, as assent receipt keys prints")
	}
	return keys, nil
}

// FetchKeys returns the key set of the host at url, once [ReadKeys] has accepted it. It follows no
// redirect. A nil transport is the default one.
func FetchKeys(ctx context.Context, url string, transport http.RoundTripper) (string, error) {
	url = strings.TrimRight(strings.TrimSpace(url), "/") + "/.well-known/jwks"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil || req.URL.Host == "" || req.URL.User != nil {
		return "", errors.New("the host's URL must look like https://assent.example.com")
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := (&http.Client{Transport: transport, Timeout: fetchTimeout, CheckRedirect: stay}).Do(req)
	if err != nil {
		return "", fmt.Errorf("%w; check the URL and that the host is running", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s; check the URL", url, resp.Status)
	}
	text, err := readText(resp.Body)
	if err == nil {
		_, err = ReadKeys(strings.NewReader(text))
	}
	if err != nil {
		return "", fmt.Errorf("read %s: %w", url, err)
	}
	return text, nil
}
