package approval

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/policy"
	"assent/audit"
)

// A PolicyRefusal says why a newer policy file is not in force. It is stored as JSON.
type PolicyRefusal struct {
	// Hash is the refused file's, and Cause lists its faults.
	Hash  string `json:"hash"`
	Cause string `json:"cause"`
	// Since is when the first file in this run of refusals was refused.
	Since time.Time `json:"since"`
	// Suspended lists the people of the policy in force whom the file leaves out.
	Suspended []string `json:"suspended,omitempty"`
	// InForceSince is when the policy that stays in force was loaded.
	InForceSince time.Time `json:"in_force_since"`
}

// Refuse records that a policy file could not be loaded, for auditors and health checks to see.
// The last valid policy stays in force, except that anyone whom the file has deleted from people is
// suspended at once: removing someone must not wait for the rest of the edit to be right.
func (s *Policies) Refuse(ctx context.Context, text []byte, cause error) error {
	return s.changePolicy(ctx, func(tx pgx.Tx, newest policyRow) (*storedPolicy, error) {
		if newest.text == nil {
			return nil, errors.New("the stored policy was altered, and the file is refused too: mend the file")
		}
		inForce, err := s.decodePolicy(newest)
		if err != nil {
			return nil, err
		}
		refusal := inForce.refusal
		if newest.refusal == nil {
			refusal.Since, refusal.InForceSince = time.Now(), newest.loadedAt
		} else if refusal.Hash == PolicyHash(text) && refusal.Cause == cause.Error() {
			return inForce, nil // another replica was first
		}
		refusal.Hash, refusal.Cause = PolicyHash(text), cause.Error()
		refusal.Suspended = slices.Concat(refusal.Suspended, leftOut(inForce.Policy, text))
		row := newest
		if row.refusal, err = json.Marshal(refusal); err != nil {
			return nil, err
		}
		return s.appendPolicy(ctx, tx, newest, row, audit.Entry{Event: "policy_refused", PolicyHash: refusal.Hash, Note: refusal.Cause, Approvers: refusal.Suspended})
	})
}

// leftOut returns the people of p whom a file has certainly deleted.
func leftOut(p *policy.Policy, text []byte) (people []string) {
	ids, certain := policy.PeopleIn(text)
	slices.Sort(ids)
	for _, person := range p.People() {
		if _, kept := slices.BinarySearch(ids, person.ID); certain && !kept {
			people = append(people, person.ID)
		}
	}
	return people
}
