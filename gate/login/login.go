// Package login keeps the credential with which this machine asks its host.
package login

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"assent/approval/client"
	"assent/internal/atomicfile"
	"assent/internal/secret"
	"assent/internal/smallfile"
)

// ErrNone means that this machine has no credential.
var ErrNone = errors.New("this machine is not logged in to an Assent host: run assent login URL")

// A Login is a host's address and a credential for it.
type Login struct {
	URL      string `json:"url"`
	ClientID string `json:"client_id"`
	Secret   string `json:"client_secret"`
	// CA, if set, contains, in PEM, the only authorities that are trusted for the host.
	CA string `json:"ca,omitempty"`
	// Person owns the credential. It is empty for one from the environment.
	Person string `json:"person"`
	// Source says where the login was found, for messages.
	Source string `json:"-"`
}

// Find returns the login in the environment if ASSENT_CLIENT_ID is set, else the saved one, else
// [ErrNone]. It never mixes the two, so no variable can send the saved secret to another address.
func Find() (Login, error) {
	id := strings.TrimSpace(os.Getenv("ASSENT_CLIENT_ID"))
	if id == "" {
		return Saved()
	}
	key, err := secret.Read("ASSENT_CLIENT_SECRET")
	if err != nil {
		return Login{}, err
	}
	l := Login{URL: strings.TrimSpace(os.Getenv("ASSENT_URL")), ClientID: id, Secret: key, Source: "ASSENT_CLIENT_ID"}
	if l.URL == "" || l.Secret == "" {
		return Login{}, errors.New("ASSENT_CLIENT_ID needs ASSENT_URL and ASSENT_CLIENT_SECRET: set both, or unset it to use the saved login")
	}
	return l, nil
}

// Dir returns the folder of the saved login and of the person's own rules. It may not exist yet.
func Dir() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("find the folder for settings: %w", err)
	}
	return filepath.Join(dir, "assent"), nil
}

const fileName = "login.json"

// Saved returns the login that `assent login` saved, or [ErrNone].
func Saved() (Login, error) {
	dir, err := Dir()
	if err != nil {
		return Login{}, err
	}
	l := Login{Source: filepath.Join(dir, fileName)}
	text, err := smallfile.Read(l.Source, 8<<20)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Login{}, ErrNone
	case err != nil:
		return Login{}, fmt.Errorf("read the saved login: %w", err)
	case json.Unmarshal(text, &l) != nil || l.URL == "" || l.ClientID == "" || l.Secret == "":
		return Login{}, fmt.Errorf("%s is damaged: run assent login URL again", l.Source)
	}
	return l, nil
}

// Save makes l the saved login in dir, readable only by its user. A crash leaves the old one or the new.
func (l Login) Save(dir string) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("save the login: %w", err)
	}
	path = filepath.Join(dir, fileName)
	err = atomicfile.Write(path, atomicfile.Options{}, func(draft *os.File) error { return json.NewEncoder(draft).Encode(l) })
	if err != nil {
		return "", fmt.Errorf("save the login: %w", err)
	}
	return path, nil
}

// Client returns a client with this credential, without calling the host.
func (l Login) Client() (*client.Client, error) {
	cfg, err := l.Config()
	if err != nil {
		return nil, err
	}
	return client.New(cfg)
}

// Config says how to reach the host. It refuses plain HTTP to anything but loopback.
func (l Login) Config() (client.Config, error) {
	cfg := client.Config{URL: l.URL, ID: l.ClientID, Secret: l.Secret}
	if u, err := url.Parse(strings.TrimSpace(l.URL)); err == nil && u.Scheme == "http" && !loopback(u.Hostname()) {
		return client.Config{}, fmt.Errorf("anyone on the way to %s could forge an approval over plain HTTP: use the host's https:// address", u.Host)
	}
	if l.CA == "" {
		return cfg, nil
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(l.CA)) {
		return client.Config{}, errors.New("the authority's certificate is damaged: run assent login URL --ca FILE with a valid one")
	}
	cfg.HTTPClient = &http.Client{Transport: &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		DialContext:       (&net.Dialer{Timeout: 2500 * time.Millisecond}).DialContext,
		TLSClientConfig:   &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2: true,
	}}
	return cfg, nil
}

func loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// Obtain logs a machine in to the host that l names by its URL and CA, and returns the whole login
// and the client that it replaced, if any. The secret of earlier, the login that the machine has now,
// is only ever sent to the host that issued it.
func (l Login) Obtain(ctx context.Context, machine string, earlier Login, show func(client.LoginAttempt)) (_ Login, replaced string, _ error) {
	l.URL = cleanURL(l.URL)
	if earlier.IsFor(l.URL) {
		l.ClientID, l.Secret = earlier.ClientID, earlier.Secret
		if l.CA == "" {
			l.CA = earlier.CA
		}
	}
	cfg, err := l.Config()
	if err != nil {
		return Login{}, "", err
	}
	got, err := client.LogIn(ctx, cfg, machine, show)
	if err != nil {
		return Login{}, "", err
	}
	l.ClientID, l.Secret, l.Person = got.ClientID, got.Secret, got.Person
	return l, got.Replaced, nil
}

// IsFor reports whether l is a login to the host at url.
func (l Login) IsFor(url string) bool { return cleanURL(l.URL) == cleanURL(url) }

func cleanURL(url string) string { return strings.TrimRight(strings.TrimSpace(url), "/") }

// Certificates returns the certificates of a PEM file, and leaves out any private key beside them.
func Certificates(file []byte) (string, error) {
	var kept strings.Builder
	for block, rest := pem.Decode(bytes.TrimPrefix(file, []byte("\uFEFF"))); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept.Write(pem.EncodeToMemory(block))
		}
	}
	if kept.Len() == 0 {
		return "", errors.New("the file contains no certificate: give one in PEM, as UTF-8 text with a line -----BEGIN CERTIFICATE-----")
	}
	return kept.String(), nil
}
