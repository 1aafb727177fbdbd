package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Consistency is the host's evidence that its audit log still begins with the entries of an earlier checkpoint.
type Consistency struct {
	// Checkpoint is the newest, as a signed note. Key is the line that verifies it.
	Checkpoint string `json:"checkpoint"`
	Key        string `json:"key"`
	// Proof is RFC 6962's consistency proof. It is empty unless the earlier size is above 0 and below the checkpoint's.
	Proof [][]byte `json:"proof,omitempty"`
	// Restore is the last restored entry in the period that was asked for, if any.
	Restore *ProvenEntry `json:"restore,omitempty"`
	// Time is the host's clock, from before it read the log.
	Time time.Time `json:"time"`
}

// A ProvenEntry is an audit entry's exact text, with RFC 6962's proof that it is in a checkpoint's tree.
type ProvenEntry struct {
	Text     string   `json:"text"`
	Position int64    `json:"position"`
	Proof    [][]byte `json:"proof,omitempty"`
}

// Consistency asks for a proof from the log's first size entries, and for any restore after since.
// It verifies nothing: that is for the caller, who has the earlier checkpoint.
func (c *Client) Consistency(ctx context.Context, size int64, since time.Time) (Consistency, error) {
	query := url.Values{"size": {strconv.FormatInt(size, 10)}, "since": {since.UTC().Format(time.RFC3339Nano)}}
	reply, err := c.retry(ctx, apiCall{method: http.MethodGet, path: "/api/audit/consistency?" + query.Encode()})
	if err != nil {
		return Consistency{}, err
	}
	return decode(reply, func(c Consistency) bool { return c.Checkpoint != "" && c.Key != "" && !c.Time.IsZero() })
}
