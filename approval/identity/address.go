package identity

import (
	"context"
	"errors"
	"fmt"

	"assent/approval/rowauth"
)

// A publicURLRow is the one row of public_url. It is authenticated because sign-in links begin with it.
type publicURLRow struct {
	only bool
	url  string
}

var publicURLSchema = rowauth.Schema[publicURLRow]{
	Table: "public_url", Key: []string{"only_row"}, Signed: []string{"url"},
	Fields: func(r *publicURLRow) []any { return []any{&r.only, &r.url} },
	Name:   func(*publicURLRow) string { return "the host's address" },
}

// RecordPublicURL keeps where the host is reached, so that a command can make links to it.
func (s *Store) RecordPublicURL(ctx context.Context, url string) error {
	if err := s.publicURL.Save(ctx, s.db, publicURLRow{true, url}); err != nil {
		return fmt.Errorf("record the public URL: %w", err)
	}
	return nil
}

// PublicURL returns the address of the host that started last.
func (s *Store) PublicURL(ctx context.Context) (string, error) {
	switch rows, err := s.publicURL.Select(ctx, s.db, `true`); {
	case err != nil:
		return "", fmt.Errorf("read the public URL: %w", err)
	case len(rows) == 0:
		return "", errors.New("the host's address is unknown: run assent serve first")
	default:
		return rows[0].url, nil
	}
}
