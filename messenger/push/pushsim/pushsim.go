// Package pushsim is a push service, and the browsers behind it, for tests. It accepts only what RFC 8030 and
// RFC 8292 allow, and decrypts each message as RFC 8291 says.
package pushsim

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval/identity"
)

// A Service listens on loopback until its test ends. It fails the test for a message that it has to refuse.
type Service struct {
	// URL is its origin.
	URL string

	t        testing.TB
	browsers sync.Map // by path
}

// New starts a service.
func New(t testing.TB) *Service {
	s := &Service{t: t}
	server := httptest.NewServer(http.HandlerFunc(s.receive))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// A Browser has one subscription.
type Browser struct {
	Subscription identity.Subscription

	serverKey string
	key       *ecdh.PrivateKey
	secret    []byte
	messages  chan []byte
	failures  chan int
}

// Subscribe returns a browser that takes messages only from the holder of serverKey.
func (s *Service) Subscribe(serverKey string) *Browser {
	key, _ := ecdh.P256().GenerateKey(rand.Reader) // which cannot fail
	b := &Browser{serverKey: serverKey, key: key, secret: []byte(rand.Text()[:16]), messages: make(chan []byte, 100), failures: make(chan int, 100)}
	path := "/send/" + rand.Text()
	b.Subscription.Endpoint = s.URL + path
	b.Subscription.Keys.P256dh, b.Subscription.Keys.Auth = encoding.EncodeToString(key.PublicKey().Bytes()), encoding.EncodeToString(b.secret)
	s.browsers.Store(path, b)
	return b
}

var encoding = base64.RawURLEncoding

// FailOnce has the service reply to the next message with a status, and drop it.
func (b *Browser) FailOnce(status int) { b.failures <- status }

// Next waits for a message, and returns its plain text.
func (b *Browser) Next(ctx context.Context) ([]byte, error) {
	select {
	case message := <-b.messages:
		return message, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("no push message came: %w", ctx.Err())
	}
}

// Unread counts the messages that Next has yet to return.
func (b *Browser) Unread() int { return len(b.messages) }

func (s *Service) receive(w http.ResponseWriter, r *http.Request) {
	found, ok := s.browsers.Load(r.URL.Path)
	if !ok {
		s.t.Errorf("the push service got a request for %s, which is no subscription", r.URL.Path)
		http.NotFound(w, r)
		return
	}
	b := found.(*Browser)
	select {
	case status := <-b.failures:
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		return
	default:
	}
	message, err := b.read(r, s.URL)
	if err != nil {
		s.t.Errorf("the push service refuses a message: %v", err)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	b.messages <- message
	w.WriteHeader(http.StatusCreated)
}

func (b *Browser) read(r *http.Request, origin string) ([]byte, error) {
	if _, err := strconv.ParseUint(r.Header.Get("TTL"), 10, 31); err != nil || r.Method != http.MethodPost || r.Header.Get("Content-Encoding") != "aes128gcm" {
		return nil, errors.New("it is not a POST in aes128gcm with a TTL")
	}
	if err := b.authorize(r.Header.Get("Authorization"), origin); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, 4096))
	if err != nil {
		return nil, err
	}
	return decrypt(body, b.key, b.secret)
}

func (b *Browser) authorize(header, origin string) error {
	token, key, _ := strings.Cut(strings.TrimPrefix(header, "vapid t="), ", k=")
	if key != b.serverKey {
		return errors.New("it is not from the key that the browser subscribed with")
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) {
		point, _ := encoding.DecodeString(key)
		return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), point)
	}, jwt.WithValidMethods([]string{"ES256"}), jwt.WithAudience(origin), jwt.WithExpirationRequired())
	switch {
	case err != nil:
		return err
	case time.Until(claims.ExpiresAt.Time) > 24*time.Hour:
		return errors.New("its token lasts over a day")
	case !strings.HasPrefix(claims.Subject, "mailto:") && !strings.HasPrefix(claims.Subject, "https:"):
		return errors.New("its token names no contact")
	}
	return nil
}

// decrypt opens a message of one record, with a subscription's private key and authentication secret.
func decrypt(body []byte, key *ecdh.PrivateKey, secret []byte) ([]byte, error) {
	const headerSize = 16 + 4 + 1 + 65 // the salt, the record's size, and the sender's key after its length
	if len(body) < headerSize || body[20] != 65 {
		return nil, errors.New("its header is wrong")
	}
	salt := body[:16]
	sender, err := ecdh.P256().NewPublicKey(body[21:headerSize])
	if err != nil {
		return nil, err
	}
	shared, sharedErr := key.ECDH(sender)
	material, materialErr := hkdf.Key(sha256.New, shared, secret, "WebPush: info\x00"+string(key.PublicKey().Bytes())+string(sender.Bytes()), 32)
	contentKey, keyErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: aes128gcm\x00", 16)
	nonce, nonceErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: nonce\x00", 12)
	block, blockErr := aes.NewCipher(contentKey)
	if err := errors.Join(sharedErr, materialErr, keyErr, nonceErr, blockErr); err != nil {
		return nil, err
	}
	gcm, _ := cipher.NewGCM(block) // which fails only for another cipher
	padded, err := gcm.Open(nil, nonce, body[headerSize:], nil)
	message, isLast := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
	if err == nil && !isLast {
		err = errors.New("its record is not marked as the last")
	}
	return message, err
}
