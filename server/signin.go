package server

import (
	"context"
	"time"

	"assent/web"
)

// SignInLink returns a link that signs one browser in as a person, and leads it to page, if that is set.
func (s *Store) SignInLink(ctx context.Context, person, page string, ttl time.Duration) (string, error) {
	url, err := s.Identities.PublicURL(ctx)
	if err != nil {
		return "", err
	}
	token, err := s.Identities.InviteSignIn(ctx, person, ttl)
	if err != nil {
		return "", err
	}
	return web.SignInLinkTo(url, token, page), nil
}
