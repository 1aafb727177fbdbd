package approval

import (
	"context"
	"errors"
	"fmt"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval/client"
	"assent/approval/rowauth"
)

func (s *Service) signReceipt(c *change) (string, error) {
	r := client.Receipt{
		TransactionID: c.id, ClientID: c.Client, ActionType: c.Action, SlotValues: c.Values, SlotTypes: c.slotTypes(),
		Question: c.question(), Binding: c.Binding, Requester: c.Requester, PolicyHash: c.PolicyHash, Grant: c.Grant,
	}
	for _, v := range c.Approvals {
		r.Approvers = append(r.Approvers, client.Approver{Step: c.Steps[v.Step].Name, Person: v.By.Person, Account: v.By.String(), Time: v.At.UTC()})
	}
	return s.keys.Sign(client.ReceiptType, struct {
		jwt.RegisteredClaims
		client.Receipt
	}{jwt.RegisteredClaims{Issuer: s.issuer, Subject: c.id, IssuedAt: jwt.NewNumericDate(c.EndedAt)}, r})
}

// slotTypes come from the policy in force, by which Consume too compares values.
func (c *change) slotTypes() map[string]string {
	types := map[string]string{}
	for name, slot := range c.policy.Gate([]string{c.Action}).Actions[c.Action] {
		if _, given := c.Values[name]; given {
			types[name] = slot.Type
		}
	}
	return types
}

// Receipt returns a transaction's receipt, or "" unless it is confirmed and not void. It does not ask who may see it.
func (s *Service) Receipt(ctx context.Context, id string) (string, error) {
	found, err := s.selectTransactions(ctx, s.db, `id = $1`, queryable(id))
	switch {
	case errors.As(err, new(rowauth.AlteredError)):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("read receipt: %w", err)
	case len(found) == 0 || found[0].Voided:
		return "", nil
	}
	return found[0].Receipt, nil
}
