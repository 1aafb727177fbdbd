package login

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"strings"

	"assent/approval/client"
)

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
