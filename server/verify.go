package server

import (
	"context"
	"errors"
	"fmt"

	"assent/approval"
	"assent/approval/rowauth"
	"assent/audit"
)

// Verify is [audit.Log.Verify], and also checks each confirmation against its policy, each row against
// its MAC, and the database against what the data folder remembers of it.
func (s *Store) Verify(ctx context.Context, cfg audit.VerifyConfig, decisions *approval.LogCheck) (audit.Report, error) {
	cfg.Check = decisions.Add
	report, err := s.Audit.Verify(ctx, cfg)
	if err != nil {
		return report, err
	}
	if decisions.Unchecked > 0 {
		return report, audit.Fault(fmt.Sprintf("the log lacks the request or the policy behind %d of its confirmations", decisions.Unchecked))
	}
	if err = s.Rows.Verify(ctx, s.DB); err == nil {
		_, err = s.checkHistory(ctx, s.DB)
	}
	if errors.As(err, new(rowauth.AlteredError)) || errors.Is(err, errBehind) {
		err = audit.Fault(err.Error())
	}
	return report, err
}
