package approval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/rules"
)

// ErrNoLink means that a link is unknown, or that its step is over.
var ErrNoLink = errors.New("the link is unknown or has ended")

// linkToken returns the token of a step's link. It says nothing about the transaction's id.
func (s *store) linkToken(id string, step int) string {
	return "a_" + s.cfg.Keys.Token("link "+id+" "+strconv.Itoa(step))
}

// links returns the current step's link in each channel that the transaction can use, the web last.
func (s *store) links(t *rules.Transaction, all []Channel) []client.ChannelEntry {
	var entries []client.ChannelEntry
	token, deadline := s.linkToken(t.ID, t.Step), t.ExpiresAt.UTC()
	for _, ch := range usable(all, t.Channels) {
		if ch.Name != rules.Email {
			entries = append(entries, client.ChannelEntry{Kind: "deep_link", ChannelType: &ch.Name, DisplayName: &ch.DisplayName, URL: ch.LinkPrefix + token, ValidUntil: deadline})
		}
	}
	if slices.Contains(t.Channels, rules.Web) {
		entries = append(entries, client.ChannelEntry{Kind: "page_url", URL: s.cfg.Issuer + InboxLinkPath + token, ValidUntil: deadline})
	}
	return entries
}

// link returns the current step's link in its first channel, or "" if the host has lost them all.
func (s *store) link(t *snapshot) string {
	if entries := s.links(&t.Transaction, t.channels); len(entries) > 0 {
		return entries[0].URL
	}
	return ""
}

// StepLink returns the link of a transaction's step, counted from 1, or "" once that step is over.
// It does not check who may have it.
func (s *Operator) StepLink(ctx context.Context, transaction string, step int) (string, error) {
	t, err := s.view(ctx, byID(transaction))
	if err != nil {
		return "", fmt.Errorf("read link: %w", err)
	}
	if !t.Pending() || t.Step+1 != step {
		return "", nil
	}
	return s.link(t), nil
}

// Open sends an account the card behind a step's link, or returns [ErrNoLink].
// Opening decides nothing, and opening again sends no further card.
func (s *People) Open(ctx context.Context, token string, a rules.Account) error {
	id, err := s.transactionOfLink(ctx, token)
	if err == nil {
		_, err = s.update(ctx, lookup{id: id, account: a}, func(_ querier, t *snapshot) (rules.Event, error) {
			if s.linkToken(t.ID, t.Step) != token {
				return nil, ErrNoLink
			}
			return rules.LinkOpened{By: t.account}, nil
		})
	}
	switch {
	case errors.Is(err, ErrNoLink), errors.Is(err, rules.ErrNotAsked):
		return ErrNoLink
	case err != nil:
		return fmt.Errorf("open link: %w", err)
	}
	return nil
}

func (s *store) transactionOfLink(ctx context.Context, token string) (id string, err error) {
	err = s.db.QueryRow(ctx, `SELECT id FROM transactions WHERE link_hash = $1`, digest(token)).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", ErrNoLink
	}
	return id, err
}

func digest(s string) []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:]
}
