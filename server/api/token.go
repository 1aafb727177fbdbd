package api

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/internal/edge"
)

const (
	credentialsGrant  = "client_credentials"
	confirmationGrant = "urn:veriqa:params:oauth:grant-type:confirmation"
)

type tokenReply struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
	IDToken     string `json:"id_token,omitempty"`
	Scope       string `json:"scope,omitempty"`
}

// idClaims say whose approval confirmed a transaction.
type idClaims struct {
	jwt.RegisteredClaims
	AuthTime      int64    `json:"auth_time"`
	Methods       []string `json:"amr"`
	ChannelType   string   `json:"channel_type"`
	ChannelUserID string   `json:"channel_user_id"`
	TransactionID string   `json:"transaction_id"`
}

func (a *api) token(c echo.Context) error {
	form, err := readForm(c)
	if err != nil {
		return err
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	caller, err := a.authenticate(ctx, c.Request(), form)
	if err != nil {
		return err
	}
	tokens, err := a.grant(ctx, caller, form)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, tokens)
}

func (a *api) authenticate(ctx context.Context, r *http.Request, form url.Values) (identity.Credential, error) {
	id, secret, err := credentials(r, form)
	if err != nil {
		return identity.Credential{}, err
	}
	caller, err := edge.Try(ctx, a.secrets, r, func() (identity.Credential, error) { return a.Identities.Authenticate(ctx, id, secret) })
	if errors.Is(err, identity.ErrUnconfirmed) {
		return caller, refuse("invalid_client", unconfirmedAdvice)
	}
	if errors.Is(err, identity.ErrUnauthorized) && strings.HasPrefix(id, client.LoginPrefix) {
		return caller, refuse("invalid_client", "This machine's login has ended, or is not this host's. Run assent login again.")
	}
	if errors.Is(err, identity.ErrUnauthorized) {
		return caller, refuse("invalid_client", "The client is unknown, or its secret is wrong or revoked: see assent client list. "+encodingAdvice)
	}
	return caller, err
}

const encodingAdvice = "In Basic credentials, write + as %2B and % as %25."

// credentials reads a client's id and secret from the Basic header, where OAuth form-encodes
// them, or else from the form.
func credentials(r *http.Request, form url.Values) (id, secret string, err error) {
	id, secret, basic := r.BasicAuth()
	if !basic {
		if !form.Has("client_id") || !form.Has("client_secret") {
			return "", "", refuse("invalid_client", "Send the client's id and secret, by Basic authentication or as client_id and client_secret.")
		}
		return form.Get("client_id"), form.Get("client_secret"), nil
	}
	id, idErr := url.QueryUnescape(id)
	secret, secretErr := url.QueryUnescape(secret)
	if idErr != nil || secretErr != nil {
		return "", "", refuse("invalid_client", encodingAdvice)
	}
	return id, secret, nil
}

func (a *api) grant(ctx context.Context, caller identity.Credential, form url.Values) (t tokenReply, err error) {
	t = tokenReply{TokenType: "Bearer", ExpiresIn: int(tokenLifetime.Seconds())}
	switch form.Get("grant_type") {
	case credentialsGrant:
		t.AccessToken, err = a.accessToken(caller)
	case confirmationGrant:
		// OAuth requires an access token in every reply. This one grants no access.
		t.AccessToken, t.Scope = rand.Text(), "openid channel"
		t.IDToken, err = a.exchange(ctx, caller, form)
	case "":
		err = malformed("grant_type is required. Send grant_type=client_credentials as a form.")
	default:
		err = refuse("unsupported_grant_type", "grant_type must be "+credentialsGrant+" or "+confirmationGrant+".")
	}
	return t, err
}

// exchange checks the request before it spends the transaction's one exchange.
func (a *api) exchange(ctx context.Context, caller identity.Credential, form url.Values) (string, error) {
	id := form.Get("transaction_id")
	if id == "" {
		return "", malformed("transaction_id is required.")
	}
	if !slices.Contains(strings.Fields(form.Get("scope")), "openid") {
		return "", refuse("invalid_scope", "scope must include openid. Send scope=openid channel.")
	}
	last, err := a.Approvals.Clients.Exchange(ctx, caller, id)
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return "", refuse("invalid_grant", p.Detail)
	}
	if err != nil {
		return "", err
	}
	return a.idToken(caller, id, last)
}

func (a *api) idToken(caller identity.Credential, transaction string, last rules.Vote) (string, error) {
	return a.Keys.Sign("JWT", idClaims{
		RegisteredClaims: a.registeredClaims(last.By.String(), caller.Client),
		AuthTime:         last.At.Unix(),
		Methods:          []string{last.By.Channel},
		ChannelType:      last.By.Channel,
		ChannelUserID:    last.By.ID,
		TransactionID:    transaction,
	})
}
