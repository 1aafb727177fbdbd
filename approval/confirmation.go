package approval

import (
	"slices"

	"assent/approval/client"
)

func (s *Service) confirmation(t *transaction, all []Channel, everyChannel bool) (client.Confirmation, error) {
	entries := s.entries(t, all)
	if len(entries) == 0 {
		return client.Confirmation{}, noChannel(t.Channels)
	}
	deadline := t.expiresAt.UTC()
	reply := client.Confirmation{TransactionID: t.id, ExpiresAt: deadline, ResponseValidUntil: deadline, ChannelEntry: entries[0], Question: t.question()}
	if everyChannel {
		reply.ChannelEntries = entries
	}
	return reply, nil
}

// entries returns the current step's link in each channel that the transaction can use, the web last.
func (s *Service) entries(t *transaction, all []Channel) []client.ChannelEntry {
	var entries []client.ChannelEntry
	for _, ch := range usable(all, t.Channels) {
		if ch.Name == Email {
			continue
		}
		entries = append(entries, client.ChannelEntry{
			Kind: "deep_link", ChannelType: &ch.Name, DisplayName: &ch.DisplayName,
			URL: ch.LinkPrefix + s.linkToken(t), ValidUntil: t.expiresAt.UTC(),
		})
	}
	if slices.Contains(t.Channels, Web) {
		entries = append(entries, client.ChannelEntry{Kind: "page_url", URL: s.issuer + InboxLinkPath + s.linkToken(t), ValidUntil: t.expiresAt.UTC()})
	}
	return entries
}
