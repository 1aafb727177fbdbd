package approval

import (
	"context"
	"fmt"
	"slices"
	"time"

	"assent/approval/rowauth"
)

// Email is the channel that tells people what waits in their inbox. It comes with the [Web], takes
// no answers, and has no link.
const Email = "email"

// A Channel is a messenger that some replica has connected to.
type Channel struct {
	Name        string // "telegram"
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
	Table: "channels", Key: []string{"name"}, Signed: []string{"display_name", "link_prefix"}, Unsigned: []string{"usable"},
	Fields: func(r *channelRow) []any { return []any{&r.Name, &r.DisplayName, &r.LinkPrefix, &r.usable} },
	Name:   func(r *channelRow) string { return r.Name },
}

// RecordChannel makes a channel usable on every replica. It ignores ch.HeardAt.
func (s *Service) RecordChannel(ctx context.Context, ch Channel) error {
	err := s.channels.Save(ctx, s.db, channelRow{ch, true})
	if err != nil {
		return fmt.Errorf("record channel: %w", err)
	}
	return nil
}

// ChannelHeard notes that a channel is receiving now.
func (s *Service) ChannelHeard(ctx context.Context, name string) error {
	if _, err := s.db.Exec(ctx, `UPDATE channels SET heard_at = now(), usable = true WHERE name = $1`, name); err != nil {
		return fmt.Errorf("record that %s is heard: %w", name, err)
	}
	return nil
}

// ForgetChannel stops new transactions from using a channel that is no longer set up, until
// some replica hears from it again.
func (s *Service) ForgetChannel(ctx context.Context, name string) error {
	if _, err := s.db.Exec(ctx, `UPDATE channels SET usable = false WHERE name = $1`, name); err != nil {
		return fmt.Errorf("forget channel: %w", err)
	}
	return nil
}

// Channels lists the usable messengers by name. The [Web] and [Email] are not among them.
func (s *Service) Channels(ctx context.Context) ([]Channel, error) {
	var loaded []loadedChannel
	if err := s.db.QueryRow(ctx, `SELECT `+usableChannels).Scan(&loaded); err != nil {
		return nil, fmt.Errorf("list channels: %w", err)
	}
	return slices.DeleteFunc(s.authenticChannels(loaded), func(ch Channel) bool { return ch.Name == Email }), nil
}

// usableChannels gives one value, which decodes as a []loadedChannel.
const usableChannels = `ARRAY(SELECT (name, display_name, link_prefix, heard_at, mac) FROM channels WHERE usable ORDER BY name)`

type loadedChannel struct {
	Name, DisplayName, LinkPrefix string
	HeardAt                       *time.Time
	MAC                           []byte
}

func (s *Service) authenticChannels(loaded []loadedChannel) (channels []Channel) {
	for _, l := range loaded {
		stored := channelRow{Channel: Channel{l.Name, l.DisplayName, l.LinkPrefix, l.HeardAt}}
		if row, err := s.channels.Check(rowauth.Row[channelRow]{Unchecked: stored, MAC: l.MAC}); err == nil {
			channels = append(channels, row.Channel)
		}
	}
	return channels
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
