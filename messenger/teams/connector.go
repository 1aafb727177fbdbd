package teams

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"assent/messenger"
)

const maxReply = 64 << 10

var errBadSecret = fmt.Errorf("a Teams %w", messenger.ErrBadToken)

// accessToken returns the bot's token, and gets a new one when that has expired.
func (b *Bot) accessToken(ctx context.Context) (string, error) {
	if token := b.token.Load(); token.Valid() {
		return token.AccessToken, nil
	}
	token, err := b.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, b.http))
	if err == nil {
		b.token.Store(token)
		return token.AccessToken, nil
	}
	said := redact(err.Error(), b.grant.ClientSecret)
	// Entra's codes for a wrong or expired secret, an unknown app and an unknown tenant.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok &&
		slices.Contains([]string{"invalid_client", "unauthorized_client", "invalid_request"}, refusal.ErrorCode) {
		return "", fmt.Errorf("%w: Microsoft rejects TEAMS_APP_ID, TEAMS_APP_PASSWORD or TEAMS_TENANT_ID: %s", errBadSecret, said)
	}
	return "", fmt.Errorf("get a token for Teams: %s", said)
}

func redact(text, secret string) string {
	return fmt.Sprintf("%.500s", strings.ReplaceAll(text, secret, "***"))
}

// create posts a conversation or an activity, and returns its id.
func (b *Bot) create(ctx context.Context, path string, body any) (created identifier, err error) {
	reply, err := b.call(ctx, http.MethodPost, path, body)
	if err == nil && (json.Unmarshal(reply, &created) != nil || created.ID == "") {
		err = errors.New("its reply has no id")
	}
	return created, err
}

// call is the only use of the bot's token.
func (b *Bot) call(ctx context.Context, method, path string, body any) ([]byte, error) {
	token, err := b.accessToken(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(b.service.Load().String(), "/")+"/"+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := b.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if err != nil || resp.StatusCode/100 == 2 {
		return reply, err
	}
	if resp.StatusCode == http.StatusUnauthorized {
		b.token.Store(nil)
	}
	return nil, translate(resp, redact(string(reply), token))
}

// translate returns the error that [messenger.Channel] defines for a refusal, if there is one. It looks for
// a code anywhere in the reply, since Teams has several shapes for those.
func translate(resp *http.Response, reply string) error {
	refusal := fmt.Errorf("%s: %s", resp.Status, reply)
	says := func(code string) bool { return strings.Contains(reply, code) }
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // it may be missing
		return &messenger.RetryAfterError{Wait: time.Duration(min(max(seconds, 1), 3600)) * time.Second}
	case status == http.StatusForbidden && says("InvalidBotApiHost"): // nobody has blocked the bot
		return fmt.Errorf("set TEAMS_SERVICE_URL to the address for this organisation: %w", refusal)
	case status == http.StatusForbidden, status == http.StatusNotFound && says("ConversationNotFound"):
		return fmt.Errorf("%w: %w", messenger.ErrBlocked, refusal)
	case status == http.StatusNotFound && resp.Request.Method == http.MethodPut:
		return messenger.ErrGone
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%w: %w", messenger.ErrRejected, refusal)
	}
	return refusal
}
