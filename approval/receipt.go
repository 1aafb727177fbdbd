package approval

import (
	"context"
	"errors"
	"fmt"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval/client"
	"assent/approval/rowauth"
	"assent/approval/rules"
)

func (s *store) signReceipt(t *rules.State) (string, error) {
	r := client.Receipt{
		TransactionID: t.ID, ClientID: t.Client, ActionType: t.Action, SlotValues: t.CurrentValues(), SlotTypes: map[string]string{},
		Question: t.Question(), Binding: t.Binding, Requester: t.Requester, PolicyHash: t.PolicyHash, Grant: t.GrantUsed,
		Approvers: []client.Approver{}, Changes: t.Changes(), ByPolicy: t.ByPolicy, BreakGlass: t.Glass.Report(),
	}
	// The types come from the policy in force, by which Consume also compares values.
	for name, slot := range t.Policy.Gate([]string{t.Action}).Actions[t.Action] {
		if _, given := t.Values[name]; given {
			r.SlotTypes[name] = slot.Type
		}
	}
	for _, v := range t.Approvals {
		r.Approvers = append(r.Approvers, client.Approver{Step: t.Steps[v.Step].Name, Person: v.By.Person, Account: v.By.String(), Time: v.At.UTC()})
	}
	return s.cfg.Keys.Sign(client.ReceiptType, struct {
		jwt.RegisteredClaims
		client.Receipt
	}{jwt.RegisteredClaims{Issuer: s.cfg.Issuer, Subject: t.ID, IssuedAt: jwt.NewNumericDate(t.EndedAt)}, r})
}

// Receipt returns a transaction's receipt, or "" unless it is confirmed and not void. It does not check who may see it.
func (s *Operator) Receipt(ctx context.Context, id string) (string, error) {
	found, err := s.selectTransactions(ctx, s.db, `id = $1`, queryable(id))
	switch {
	case errors.As(err, new(rowauth.AlteredError)):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("read receipt: %w", err)
	case len(found) == 0 || found[0].WhyVoid() != "":
		return "", nil
	}
	return found[0].Receipt, nil
}
