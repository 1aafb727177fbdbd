package teams

import (
	"context"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	keysLife = time.Hour // Microsoft may withdraw a key at any time
	maxKeys  = 16 << 20  // bytes
)

var errNoKeys = errors.New("cannot get Microsoft's signing keys")

// A keySet has the keys that Microsoft endorses for Teams. OpenID libraries drop the endorsements.
type keySet struct {
	http        *http.Client
	metadataURL string

	current atomic.Pointer[fetchedKeys]
	// misses limits the fetches that unknown keys cause, since anyone can name one.
	misses rate.Sometimes
}

type fetchedKeys struct {
	byID map[string]*rsa.PublicKey
	at   time.Time
}

// find returns the key with an id. One that is unknown may be new, so it looks again, at most once a minute.
func (s *keySet) find(ctx context.Context, id string) (_ *rsa.PublicKey, err error) {
	if keys := s.current.Load(); keys == nil || keys.byID[id] == nil {
		s.misses.Do(func() { err = s.refresh(context.WithoutCancel(ctx), 0) })
	}
	switch keys := s.current.Load(); {
	case err != nil:
		return nil, err
	case keys == nil:
		return nil, errNoKeys
	case keys.byID[id] == nil:
		return nil, errors.New("its key is not one that Microsoft endorses for Teams")
	default:
		return keys.byID[id], nil
	}
}

// refresh asks where the keys are, and fetches them unless those in hand are younger than maxAge.
func (s *keySet) refresh(ctx context.Context, maxAge time.Duration) error {
	var metadata struct {
		Keys string `json:"jwks_uri"`
	}
	if err := s.get(ctx, s.metadataURL, &metadata); err != nil {
		return fmt.Errorf("%w: %w", errNoKeys, err)
	}
	if keys := s.current.Load(); keys != nil && time.Since(keys.at) < maxAge {
		return nil
	}
	byID, err := s.fetch(ctx, metadata.Keys)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoKeys, err)
	}
	s.current.Store(&fetchedKeys{byID, time.Now()})
	return nil
}

func (s *keySet) fetch(ctx context.Context, address string) (map[string]*rsa.PublicKey, error) {
	var list struct {
		Keys []struct {
			ID           string   `json:"kid"`
			Type         string   `json:"kty"`
			Modulus      string   `json:"n"`
			Exponent     string   `json:"e"`
			Endorsements []string `json:"endorsements"`
		} `json:"keys"`
	}
	if err := s.get(ctx, address, &list); err != nil {
		return nil, err
	}
	byID := map[string]*rsa.PublicKey{}
	for _, key := range list.Keys {
		n, badN := base64.RawURLEncoding.DecodeString(key.Modulus)
		e, badE := base64.RawURLEncoding.DecodeString(key.Exponent)
		if key.Type == "RSA" && badN == nil && badE == nil && slices.Contains(key.Endorsements, channelID) {
			byID[key.ID] = &rsa.PublicKey{N: new(big.Int).SetBytes(n), E: int(new(big.Int).SetBytes(e).Int64())}
		}
	}
	if len(byID) == 0 {
		return nil, errors.New("none is endorsed for Teams")
	}
	return byID, nil
}

func (s *keySet) get(ctx context.Context, address string, into any) error {
	if u, err := url.Parse(address); err != nil || !private(u) {
		return fmt.Errorf("%.200q is not an https address", address)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	resp, err := s.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", address, resp.Status)
	}
	return json.NewDecoder(io.LimitReader(resp.Body, maxKeys)).Decode(into)
}
