package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"assent/messenger"
)

// pollTimeout is how long Telegram holds a poll open, and so how old "heard" gets on a quiet day.
const pollTimeout = 20 * time.Second

// A poller stands in for the library's, which confirms an update before it has been handled.
type poller struct {
	*Bot
	// offset confirms the updates that are handled. It is sent until one poll succeeds and then
	// forgotten, because Telegram starts its ids afresh after an idle week.
	offset int64
	// contested is set while another program seems to be polling too. A poll that does not wait
	// would succeed even then, and so proves nothing.
	contested bool
}

func (p *poller) run(ctx context.Context) error {
	return p.asOnlyPoller(ctx, func(ctx context.Context) error {
		var wait time.Duration // none at first, to know at once that Telegram is heard
		for ; ; wait = pollTimeout {
			if p.contested {
				wait = pollTimeout
			}
			if err := p.poll(ctx, wait); err != nil {
				return err
			}
		}
	})
}

func (p *poller) poll(ctx context.Context, wait time.Duration) error {
	updates, err := p.getUpdates(ctx, wait)
	if err != nil {
		return err
	}
	p.offset, p.contested = 0, false
	for _, update := range updates {
		var head struct {
			ID int64 `json:"update_id"`
		}
		if err := json.Unmarshal(update, &head); err != nil {
			return fmt.Errorf("read an update's id: %w", err)
		}
		if err := p.receive(ctx, update); err != nil {
			return err
		}
		p.offset = head.ID + 1
	}
	return p.heard(ctx)
}

type pollRequest struct {
	Offset  int64    `json:"offset,omitempty"`
	Timeout int      `json:"timeout"`
	Allowed []string `json:"allowed_updates"`
}

type pollReply struct {
	OK          bool              `json:"ok"`
	Updates     []json.RawMessage `json:"result"` // raw, so that one odd update spoils no other
	Code        int               `json:"error_code"`
	Description string            `json:"description"`
	Parameters  struct {
		RetryAfter int `json:"retry_after"`
	} `json:"parameters"`
}

func (p *poller) getUpdates(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	reply, err := p.post(ctx, pollRequest{Offset: p.offset, Timeout: int(wait.Seconds()), Allowed: wantedUpdates})
	switch {
	case err != nil:
		return nil, fmt.Errorf("poll Telegram: %w", p.redact(err))
	case reply.OK:
		return reply.Updates, nil
	case reply.Code == http.StatusTooManyRequests:
		return nil, &messenger.RetryAfterError{Wait: time.Duration(max(reply.Parameters.RetryAfter, 1)) * time.Second}
	case reply.Code == http.StatusUnauthorized:
		return nil, fmt.Errorf("%w: Telegram has stopped accepting it; copy the current one from @BotFather, and restart", errBadToken)
	case reply.Code == http.StatusConflict:
		p.contested = true
		conflict := fmt.Errorf("another program is using this bot's token; stop it, or give Assent a bot of its own: %w", p.redact(errors.New(reply.Description)))
		return nil, errors.Join(conflict, p.routeUpdates(ctx)) // the cause may be a webhook
	}
	return nil, fmt.Errorf("poll Telegram: %d %w", reply.Code, p.redact(errors.New(reply.Description)))
}

func (p *poller) post(ctx context.Context, params pollRequest) (reply pollReply, err error) {
	body, err := json.Marshal(params)
	if err != nil {
		return reply, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.apiURL+"/bot"+p.token+"/getUpdates", bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := p.http.Do(req)
	if err != nil {
		return reply, err
	}
	defer func() { _ = resp.Body.Close() }()
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("read the reply (%s): %w", resp.Status, err)
	}
	return reply, nil
}
