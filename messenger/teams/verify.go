package teams

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	// framework issues the tokens that come in, and is the audience of those that go out.
	framework = "https://api.botframework.com"
	// channelID tells Teams from the framework's other channels. In some, a user chooses their own id.
	channelID = "msteams"

	clockSkew   = 5 * time.Minute
	maxActivity = 1 << 20
)

var errUnreadable = errors.New("its body is not an activity of at most 1 MiB")

type claims struct {
	jwt.RegisteredClaims
	ServiceURL string `json:"serviceurl"`
}

// verify returns the activity in r, if Teams sent it to this bot from this organisation. It reads no
// body before the token is known to be good.
func (b *Bot) verify(w http.ResponseWriter, r *http.Request) (a activity, err error) {
	signed, err := b.verifyToken(r)
	if err != nil {
		return a, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxActivity))
	if err != nil || json.Unmarshal(body, &a) != nil {
		return a, errUnreadable
	}
	known, tenant := b.service.Load(), a.ChannelData.Tenant.ID
	service, err := url.Parse(a.ServiceURL)
	switch {
	case err != nil || a.ServiceURL != signed.ServiceURL:
		return a, errors.New("its service address is not the one that was signed")
	case a.ChannelID != channelID:
		return a, fmt.Errorf("it comes from %.40q, not from Teams", a.ChannelID)
	case service.Scheme != known.Scheme || service.Host != known.Host:
		return a, fmt.Errorf("its service address, %.200q, is not on the host of TEAMS_SERVICE_URL", a.ServiceURL)
	case !strings.EqualFold(tenant, b.tenant) || !strings.EqualFold(cmp.Or(a.Conversation.Tenant, tenant), b.tenant):
		return a, errors.New("it comes from an organisation other than TEAMS_TENANT_ID")
	}
	b.service.Store(service) // Microsoft asks bots to prefer it, since it names the organisation's region
	return a, nil
}

func (b *Bot) verifyToken(r *http.Request) (signed claims, err error) {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return signed, errors.New("it has no bearer token")
	}
	key := func(t *jwt.Token) (any, error) {
		id, _ := t.Header["kid"].(string)
		return b.keys.find(r.Context(), id)
	}
	_, err = jwt.ParseWithClaims(token, &signed, key, jwt.WithValidMethods([]string{"RS256"}),
		jwt.WithIssuer(framework), jwt.WithAudience(b.appID), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew))
	return signed, err
}
