package identity

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// RecordPublicURL keeps where the host is reached, so that a command can make links to it.
func (s *Store) RecordPublicURL(ctx context.Context, url string) error {
	if _, err := s.db.Exec(ctx, `INSERT INTO public_url (url) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET url = $1`, url); err != nil {
		return fmt.Errorf("record the public URL: %w", err)
	}
	return nil
}

// PublicURL returns the address of the host that started last.
func (s *Store) PublicURL(ctx context.Context) (url string, err error) {
	switch err := s.db.QueryRow(ctx, `SELECT url FROM public_url`).Scan(&url); {
	case errors.Is(err, pgx.ErrNoRows):
		return "", errors.New("the host has never started, so its address is unknown: run assent serve first")
	case err != nil:
		return "", fmt.Errorf("read the public URL: %w", err)
	}
	return url, nil
}
