package approval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
)

// ErrNoLink means that a link is unknown, or that its step is over.
var ErrNoLink = errors.New("the link is unknown or has ended")

// maxLinkedCards limits how many cards one transaction's links show to accounts that it does not name.
const maxLinkedCards = 50

// linkToken returns the token of the current step's link. It says nothing of the transaction's id.
func (s *Service) linkToken(t *transaction) string {
	return "a_" + s.keys.Token("link "+t.id+" "+strconv.Itoa(t.Step))
}

// StepLink returns the link of a transaction's step, counted from 1, or "" once that step is over.
// It does not ask who may have it.
func (s *Service) StepLink(ctx context.Context, transaction string, step int) (string, error) {
	c, err := s.view(ctx, byID(transaction))
	if err != nil {
		return "", fmt.Errorf("read link: %w", err)
	}
	if !c.pending() || c.Step+1 != step {
		return "", nil
	}
	return s.link(c), nil
}

// link returns the current step's link in its first channel, or "" if the host has lost them all.
func (s *Service) link(c *change) string {
	if entries := s.entries(c.transaction, c.connected); len(entries) > 0 {
		return entries[0].URL
	}
	return ""
}

// Open has an account shown the card behind a step's link, or returns [ErrNoLink].
// Opening decides nothing, and opening again sends no further card.
func (s *Service) Open(ctx context.Context, token string, a identity.Account) error {
	var opened bool
	id, err := s.transactionOfLink(ctx, token)
	if err == nil {
		err = s.update(ctx, byID(id), func(tx querier, c *change) error {
			a, err := s.identities.Identify(ctx, tx, a)
			opened = err == nil && s.linkToken(c.transaction) == token && c.open(a)
			return err
		})
	}
	switch {
	case err != nil && !errors.Is(err, ErrNoLink):
		return fmt.Errorf("open link: %w", err)
	case !opened:
		return ErrNoLink
	}
	return nil
}

func (s *Service) transactionOfLink(ctx context.Context, token string) (id string, err error) {
	err = s.db.QueryRow(ctx, `SELECT id FROM transactions WHERE link_hash = $1`, digest(token)).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", ErrNoLink
	}
	return id, err
}

func (c *change) open(a identity.Account) bool {
	linked := slices.DeleteFunc(slices.Clone(c.cards), func(k *card) bool { return !k.Linked })
	named := c.entitled(a) && (!c.step().Anyone || len(c.Expected) > 0)
	if !c.pending() || !slices.Contains(c.Channels, a.Channel) || !named && len(linked) >= maxLinkedCards {
		return false
	}
	c.ask(a, true)
	return true
}

func digest(s string) []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:]
}
