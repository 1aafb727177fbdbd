package approval

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/internal/query"
)

// Channels records which messengers the host is connected to, for all replicas.
type Channels struct {
	db    *pgxpool.Pool
	table *rowauth.Table[channelRow]
}

// A Channel is a messenger that some replica has connected to.
type Channel struct {
	Name        string
	DisplayName string
	// LinkPrefix followed by a token is a link that opens the token in this channel.
	LinkPrefix string
	// HeardAt is when the channel was last known to be receiving, or nil if it never was.
	HeardAt *time.Time
}

// A channelRow is a row of channels. It is authenticated because enrolment links begin with its prefix.
type channelRow struct {
	Channel
	usable bool
}

var channelSchema = rowauth.Schema[channelRow]{
	Table: "channels", Key: []string{"name"}, Signed: []string{"display_name", "link_prefix"}, Unsigned: []string{"usable", "heard_at"},
	Fields: func(r *channelRow) []any { return []any{&r.Name, &r.DisplayName, &r.LinkPrefix, &r.usable, &r.HeardAt} },
	Name:   func(r *channelRow) string { return r.Name },
}

// Record makes a channel usable on every replica. It ignores ch.HeardAt.
func (s *Channels) Record(ctx context.Context, ch Channel) error {
	mac, err := s.table.MAC(&channelRow{Channel: ch})
	if err == nil {
		_, err = s.db.Exec(ctx, `INSERT INTO channels (name, display_name, link_prefix, mac) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET display_name = $2, link_prefix = $3, mac = $4, usable = true`, ch.Name, ch.DisplayName, ch.LinkPrefix, mac)
	}
	if err != nil {
		return fmt.Errorf("record channel: %w", err)
	}
	return nil
}

// Heard notes that a channel is receiving now.
func (s *Channels) Heard(ctx context.Context, name string) error {
	if _, err := s.db.Exec(ctx, `UPDATE channels SET heard_at = now(), usable = true WHERE name = $1`, name); err != nil {
		return fmt.Errorf("record that %s is heard: %w", name, err)
	}
	return nil
}

// Forget stops new transactions from using a channel that is no longer set up, until
// some replica hears from it again.
func (s *Channels) Forget(ctx context.Context, name string) error {
	if _, err := s.db.Exec(ctx, `UPDATE channels SET usable = false WHERE name = $1`, name); err != nil {
		return fmt.Errorf("forget channel: %w", err)
	}
	return nil
}

// List returns the usable messengers, by name. The web and email are not among them.
func (s *Channels) List(ctx context.Context) ([]Channel, error) {
	var b query.Builder
	channels := s.selectUsable(&b)
	if err := b.Run(ctx, s.db, ""); err != nil {
		return nil, fmt.Errorf("list channels: %w", err)
	}
	return slices.DeleteFunc(channels(), func(ch Channel) bool { return ch.Name == rules.Email }), nil
}

// selectUsable has a statement read the usable channels. Call its result once the statement has run.
func (s *Channels) selectUsable(b *query.Builder) func() []Channel {
	rows := s.table.Subquery(b, `usable ORDER BY name`)
	return sync.OnceValue(func() (channels []Channel) {
		for _, row := range rows.Authentic() {
			channels = append(channels, row.Channel)
		}
		return channels
	})
}

// usable returns the named channels that are among all, in the order of the names.
func usable(all []Channel, names []string) []Channel {
	var found []Channel
	for _, name := range names {
		for _, ch := range all {
			if ch.Name == name {
				found = append(found, ch)
			}
		}
	}
	return found
}
