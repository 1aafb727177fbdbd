package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"assent/messenger"
)

// An apiError is the Bot API's refusal of a call.
type apiError struct {
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigratedTo int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (e *apiError) Error() string { return fmt.Sprintf("%d %s", e.Code, e.Description) }

// refusedWith reports whether err is a refusal with this code, whose description contains text.
func refusedWith(err error, code int, text string) bool {
	refusal, ok := errors.AsType[*apiError](err)
	return ok && refusal.Code == code && strings.Contains(refusal.Description, text)
}

// call posts params to a Bot API method as JSON, and decodes what it returns into result, unless that
// is nil. Only the library's types are used: its client does not export getUpdates, and costs more,
// since it sends multipart forms and decodes every reply in full.
func (b *Bot) call(ctx context.Context, method string, params, result any) error {
	if result == nil {
		result = new(json.RawMessage)
	}
	reply := struct {
		OK     bool `json:"ok"`
		Result any  `json:"result"`
		apiError
	}{Result: result}
	if err := b.post(ctx, method, params, &reply); err != nil {
		return errors.New(b.redact(err.Error())) // not wrapped, or the token could be unwrapped
	}
	switch {
	case reply.OK:
		return nil
	case reply.Code == http.StatusTooManyRequests:
		return &messenger.RetryAfterError{Wait: time.Duration(max(reply.Parameters.RetryAfter, 1)) * time.Second}
	}
	reply.Description = b.redact(reply.Description)
	return &reply.apiError
}

func (b *Bot) post(ctx context.Context, method string, params, reply any) error {
	body, err := json.Marshal(params)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.apiURL+"/bot"+b.token+"/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := b.http.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if body, err = io.ReadAll(resp.Body); err == nil {
		err = json.Unmarshal(body, reply)
	}
	if err != nil {
		return fmt.Errorf("read the reply (%s): %w", resp.Status, err)
	}
	return nil
}

// redact removes the token, which is in every request's path and so in anything that echoes one.
func (b *Bot) redact(text string) string {
	_, secret, _ := strings.Cut(b.token, ":")
	return fmt.Sprintf("%.500s", strings.ReplaceAll(text, secret, "***"))
}
