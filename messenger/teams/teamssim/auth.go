package teamssim

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"net/http"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const issuer = "https://api.botframework.com"

// WebChatKey is the id of a published key that is endorsed for another channel only.
const WebChatKey = "webchat"

// signingKey is behind every key id, because making one is slow.
var signingKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code, description string) {
		reply(w, status, Object{"error": code, "error_description": description})
	}
	switch {
	case r.PathValue("tenant") != Tenant:
		refuse(http.StatusBadRequest, "invalid_request", "AADSTS90002: no such tenant")
	case r.PostFormValue("grant_type") != "client_credentials":
		refuse(http.StatusBadRequest, "unsupported_grant_type", "AADSTS70003: no such grant")
	case r.PostFormValue("client_id") != AppID:
		refuse(http.StatusBadRequest, "unauthorized_client", "AADSTS700016: no such application")
	case r.PostFormValue("client_secret") != AppSecret:
		refuse(http.StatusUnauthorized, "invalid_client", "AADSTS7000215: wrong secret "+r.PostFormValue("client_secret"))
	case r.PostFormValue("scope") != issuer+"/.default":
		refuse(http.StatusBadRequest, "invalid_scope", "AADSTS70011: no such scope")
	default:
		token := "simulated-token-" + rand.Text()
		s.change(func() { s.tokens[token] = true })
		reply(w, http.StatusOK, Object{"token_type": "Bearer", "expires_in": 3600, "access_token": token})
	}
}

// RevokeTokens ends those that the bot has been given so far.
func (s *Server) RevokeTokens() { s.change(func() { clear(s.tokens) }) }

func (s *Server) serveMetadata(w http.ResponseWriter, r *http.Request) {
	reply(w, http.StatusOK, Object{"issuer": issuer, "jwks_uri": "http://" + r.Host + "/keys", "id_token_signing_alg_values_supported": []string{"RS256"}})
}

func (s *Server) serveKeys(w http.ResponseWriter, _ *http.Request) {
	key := func(id string, endorsements ...string) Object {
		modulus := base64.RawURLEncoding.EncodeToString(signingKey().N.Bytes())
		return Object{"kty": "RSA", "use": "sig", "kid": id, "n": modulus, "e": "AQAB", "endorsements": endorsements}
	}
	s.change(func() {
		s.keyFetches++
		reply(w, http.StatusOK, Object{"keys": []Object{key(WebChatKey, "webchat", "directline"), key(s.keyID, "skype", "msteams")}})
	})
}

// RotateKey withdraws the key for Teams, and publishes another.
func (s *Server) RotateKey() { s.change(func() { s.keyID = s.nextID() }) }

// KeyFetches counts the bot's requests for the keys.
func (s *Server) KeyFetches() int { return read(s, func() int { return s.keyFetches }) }

// Token returns what the Bot Connector would sign for an activity with a service address.
func (s *Server) Token(serviceURL string) *jwt.Token {
	now := time.Now()
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
		"iss": issuer, "aud": AppID, "serviceurl": serviceURL, "nbf": now.Unix(), "exp": now.Add(time.Hour).Unix(),
	})
	token.Header["kid"] = read(s, func() string { return s.keyID })
	return token
}

// Sign returns the Authorization header that has the token.
func Sign(token *jwt.Token) string { return "Bearer " + must(token.SignedString(signingKey())) }
