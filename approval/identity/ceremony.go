package identity

import (
	"context"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/passkey"
)

// The challenge of a passkey ceremony is its expiry, a random number, and a MAC over those and its purpose.
// It is stored only once it has been used, so strangers who ask for challenges cost the host nothing.
const (
	ceremonyTTL        = 10 * time.Minute
	ceremonyHeaderSize = 8 + 16
)

func (s *Store) newCeremony(purpose string) []byte {
	header := binary.BigEndian.AppendUint64(nil, uint64(after(ceremonyTTL).Unix()))
	return s.signCeremony(purpose, append(header, randomBytes(16)...))
}

func (s *Store) signCeremony(purpose string, header []byte) []byte {
	return slices.Concat(header, []byte(s.keys.Token(fmt.Sprintf("ceremony %x %s", header, purpose))))
}

// finishCeremony uses up a challenge. The caller has the lock on identities.
func (s *Store) finishCeremony(ctx context.Context, tx pgx.Tx, purpose string, challenge []byte) error {
	if len(challenge) < ceremonyHeaderSize || !hmac.Equal(challenge, s.signCeremony(purpose, challenge[:ceremonyHeaderSize])) {
		return fmt.Errorf("%w: it answers another challenge", passkey.ErrRefused)
	}
	_, err := s.challenge(ctx, tx, usedCeremony, string(challenge))
	switch expiry := time.Unix(int64(binary.BigEndian.Uint64(challenge)), 0); {
	case err == nil || time.Now().After(expiry):
		return fmt.Errorf("%w: its challenge has expired or was already used", passkey.ErrRefused)
	case !errors.Is(err, ErrNoChallenge):
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM challenges WHERE kind = $1 AND expires_at < now()`, usedCeremony); err != nil {
		return err
	}
	row := newChallenge(usedCeremony, string(challenge), "", 2*ceremonyTTL) // longer, as replicas' clocks differ
	return s.markAnswered(ctx, tx, row, Account{})
}
