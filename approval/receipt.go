package approval

import (
	"context"
	"fmt"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval/client"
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
func (s *Service) Receipt(ctx context.Context, id string) (receipt string, err error) {
	err = s.db.QueryRow(ctx, `SELECT coalesce((SELECT progress->>'receipt' FROM transactions WHERE id = $1 AND NOT progress ? 'voided'), '')`, id).Scan(&receipt)
	if err != nil {
		return "", fmt.Errorf("read receipt: %w", err)
	}
	return receipt, nil
}
