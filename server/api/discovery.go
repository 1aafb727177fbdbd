package api

import (
	"encoding/base64"
	"net/http"

	"github.com/labstack/echo/v4"
)

type discovery struct {
	Issuer        string   `json:"issuer"`
	TokenEndpoint string   `json:"token_endpoint"`
	JWKSURI       string   `json:"jwks_uri"`
	Grants        []string `json:"grant_types_supported"`
	AuthMethods   []string `json:"token_endpoint_auth_methods_supported"`
	Scopes        []string `json:"scopes_supported"`
	ResponseTypes []string `json:"response_types_supported"`
	SubjectTypes  []string `json:"subject_types_supported"`
	Algorithms    []string `json:"id_token_signing_alg_values_supported"`
}

func (a *api) discovery(c echo.Context) error {
	return reply(c, http.StatusOK, discovery{
		Issuer:        a.PublicURL,
		TokenEndpoint: a.PublicURL + tokenPath,
		JWKSURI:       a.PublicURL + jwksPath,
		Grants:        []string{credentialsGrant, confirmationGrant},
		AuthMethods:   []string{"client_secret_basic", "client_secret_post"},
		Scopes:        []string{"openid", "channel"},
		ResponseTypes: []string{}, // there is no authorization endpoint
		SubjectTypes:  []string{"public"},
		Algorithms:    []string{"EdDSA"},
	})
}

// A jwk is an Ed25519 public key as RFC 8037 writes it.
type jwk struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	Algorithm string `json:"alg"`
	Use       string `json:"use"`
	ID        string `json:"kid"`
	X         string `json:"x"`
}

func (a *api) jwks(c echo.Context) error {
	var set struct {
		Keys []jwk `json:"keys"`
	}
	for _, key := range a.Keys.Public() {
		set.Keys = append(set.Keys, jwk{
			Type: "OKP", Curve: "Ed25519", Algorithm: "EdDSA", Use: "sig",
			ID: key.ID, X: base64.RawURLEncoding.EncodeToString(key.Key),
		})
	}
	return reply(c, http.StatusOK, set)
}

// checkpoint needs no token, so that anyone can monitor the log. It reveals only the log's size.
func (a *api) checkpoint(c echo.Context) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	newest, err := a.Audit.Checkpoint(ctx)
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, echo.MIMETextPlainCharsetUTF8, newest.Note)
}
