package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"
)

// A payload is one event as it is posted. Its id is the same on every attempt.
type payload struct {
	id        string
	Type      string          `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Data      json.RawMessage `json:"data"`
	// Redacted says that Data is not the text that was hashed, because that contains a webhook's URL.
	Redacted bool `json:"redacted,omitempty"`
	// Link is outside Data, so that Data can stay as it was hashed.
	Link string `json:"link,omitempty"`
}

func (m *payload) body() ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // it would rewrite Data
	err := encoder.Encode(m)
	return bytes.TrimSpace(body.Bytes()), err
}

// compose returns nil if there is nothing to send.
func (s *Sender) compose(ctx context.Context, d deliveryJob) (*payload, error) {
	if d.Event == checkpointEvent {
		return s.checkpointPayload(ctx, d.Position)
	}
	return s.entryPayload(ctx, d.Position)
}

func (s *Sender) entryPayload(ctx context.Context, position int64) (*payload, error) {
	e, err := s.Audit.SealedEntry(ctx, position) // it checks the MAC: signing an edited entry would vouch for it
	if err != nil {
		return nil, fmt.Errorf("read entry %d: %w", position, err)
	}
	m := &payload{id: "msg_" + e.ID, Type: e.Event, Timestamp: e.Time, Data: e.Text, Redacted: e.Redacted}
	if e.Event == "step_started" {
		m.Link, err = s.Approvals.Operator.StepLink(ctx, e.Transaction, e.Step)
	}
	return m, err
}

// checkpointPayload skips a checkpoint only if a later one was signed in the same period. So the newest
// is always sent, and a busy log cannot postpone sending for ever.
func (s *Sender) checkpointPayload(ctx context.Context, size int64) (*payload, error) {
	c, next, err := s.Audit.CheckpointOf(ctx, size)
	if err != nil {
		return nil, fmt.Errorf("read checkpoint %d: %w", size, err)
	}
	if next != nil && next.Before(periodEnd(c.Time)) {
		return nil, nil
	}
	data, err := json.Marshal(struct {
		Size int64  `json:"size"`
		Note string `json:"note"`
	}{size, string(c.Note)})
	sum := sha256.Sum256(c.Note)
	return &payload{id: fmt.Sprintf("msg_%X", sum[:16]), Type: checkpointEvent, Timestamp: c.Time.UTC(), Data: data}, err
}
