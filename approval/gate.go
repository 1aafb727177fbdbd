package approval

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
)

// clientOf returns what the policy lets the holder of a credential do.
func clientOf(p *policy.Policy, caller identity.Credential) (policy.Client, error) {
	if c, ok := p.Client(caller.Client); ok {
		return c, nil
	}
	if c, ok := p.LoginClient(caller.Client, caller.Owner); ok {
		return c, nil
	}
	return policy.Client{}, problem("unauthorized", "The policy no longer has this client.")
}

// GateRules returns what the caller's gate is to guard, and notes that it asked.
func (s *Service) GateRules(ctx context.Context, caller identity.Credential) (client.GateRules, error) {
	p, err := s.Policy(ctx)
	if err != nil {
		return client.GateRules{}, err
	}
	c, err := clientOf(p, caller)
	if err != nil {
		return client.GateRules{}, err
	}
	// A gate that gets no rules refuses everything, which is too high a price for a lost note.
	if err := s.identities.NoteRulesFetched(ctx, caller); err != nil && ctx.Err() == nil {
		s.log.Warn("cannot note that rules were fetched", "client", caller.Client, "error", err)
	}
	return p.Gate(c.Actions), nil
}

// GateStatus says who the caller is, and in which usable channels its owner has an account.
func (s *Service) GateStatus(ctx context.Context, caller identity.Credential) (client.GateStatus, error) {
	status := client.GateStatus{Client: caller.Client, Person: caller.Owner, Channels: []string{}, RunsAs: client.ProcessOwner()}
	all, err := s.Channels(ctx)
	if err != nil {
		return client.GateStatus{}, err
	}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		accounts, err := s.identities.Accounts(ctx, tx, caller.Owner)
		for _, ch := range all {
			if slices.ContainsFunc(accounts, func(a identity.Account) bool { return a.Channel == ch.Name }) {
				status.Channels = append(status.Channels, ch.Name)
			}
		}
		return err
	})
	if err != nil {
		return client.GateStatus{}, fmt.Errorf("read gate status: %w", err)
	}
	return status, nil
}
