package approval

import (
	"context"
	"slices"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/approval/rules"
)

// clientOf returns what the policy lets the holder of a credential do.
func clientOf(p *policy.Policy, caller identity.Credential) (policy.Client, error) {
	if c, ok := p.Client(caller.Client); ok {
		return c, nil
	}
	if c, ok := p.LoginClient(caller.Client, caller.Owner); ok {
		return c, nil
	}
	return policy.Client{}, rules.Refuse("unauthorized", "The policy no longer has this client.")
}

// GateRules returns what the caller's gate is to guard, and notes that it asked.
func (s *Clients) GateRules(ctx context.Context, caller identity.Credential) (client.GateRules, error) {
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return client.GateRules{}, err
	}
	c, err := clientOf(p.Policy, caller)
	if err != nil {
		return client.GateRules{}, err
	}
	// A gate that gets no rules refuses everything, which is too high a price for a lost note.
	if err := s.cfg.Identities.NoteRulesFetched(ctx, caller); err != nil && ctx.Err() == nil {
		s.cfg.Log.Warn("cannot note that rules were fetched", "client", caller.Client, "error", err)
	}
	return p.Gate(c.Actions), nil
}

// GateStatus says who the caller is, and in which usable messengers its owner has an account. On a host
// with no messenger that is the web, if the policy uses it.
func (s *Clients) GateStatus(ctx context.Context, caller identity.Credential) (client.GateStatus, error) {
	status := client.GateStatus{Client: caller.Client, Person: caller.Owner, Channels: []string{}, RunsAs: client.ProcessOwner()}
	all, err := s.channels.List(ctx)
	if err != nil {
		return client.GateStatus{}, err
	}
	if len(all) == 0 && caller.Owner != "" {
		p, err := s.newestPolicy(ctx)
		if err == nil && p.Uses(rules.Web) {
			status.Channels = append(status.Channels, rules.Web)
		}
		return status, err
	}
	accounts, err := s.cfg.Identities.Accounts(ctx, s.db, caller.Owner)
	if err != nil {
		return client.GateStatus{}, err
	}
	for _, ch := range all {
		if slices.ContainsFunc(accounts, func(a rules.Account) bool { return a.Channel == ch.Name }) {
			status.Channels = append(status.Channels, ch.Name)
		}
	}
	return status, nil
}
