package approval

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"assent/approval/passkey"
	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit"
)

// A SignatureCheck follows who has which passkeys through a log, and checks each approval that was given in a browser.
type SignatureCheck struct {
	// Checked counts the approvals that a passkey signed while the log shows it as that person's. Unattributed
	// counts those with a valid signature from a key that it does not show so. Only a partial export has any.
	Checked, Unattributed int64

	keys map[string]map[string][]byte // by person and passkey
	// forAWhile lists who signed each transaction "for a while", and grants has the entries that began the grants in force.
	forAWhile map[string][]string
	grants    map[string]audit.Entry
	ifWhole   error
}

func newSignatureCheck() SignatureCheck {
	return SignatureCheck{keys: map[string]map[string][]byte{}, forAWhile: map[string][]string{}, grants: map[string]audit.Entry{}}
}

func (c *SignatureCheck) track(e audit.Entry) {
	switch {
	case e.Event == "grant_started" && c.forAWhile[e.Transaction] != nil:
		c.grants[e.Grant] = e
	case e.Event == "grant_ended":
		delete(c.grants, e.Grant)
	case e.Event == "unenrolled":
		delete(c.keys[e.Person], e.Account)
	case e.Event == "enrolled" && e.Passkey != nil:
		if c.keys[e.Person] == nil {
			c.keys[e.Person] = map[string][]byte{}
		}
		c.keys[e.Person][e.Account] = e.Passkey.PublicKey
	}
}

func (c *SignatureCheck) check(r *loggedRequest, approved audit.Entry) error {
	fault := func(how string) error {
		return audit.Fault(fmt.Sprintf("%q approved transaction %s %s", approved.Person, approved.Transaction, how))
	}
	switch own := c.keys[approved.Person]; {
	case approved.Passkey == nil && len(own) > 0:
		c.ifWhole = cmp.Or(c.ifWhole, fault("without the passkey that they had"))
	case approved.Passkey == nil, approved.Blanked != nil: // a redaction leaves only the fact that it was signed
	case passkey.CheckLogged(r.created, approved) != nil, approved.Step != slices.Index(r.started, approved.StepName)+1:
		return fault("with a passkey's signature that is not for that request")
	case !bytes.Equal(own[approved.Passkey.ID], approved.Passkey.PublicKey):
		c.Unattributed++
		c.ifWhole = cmp.Or(c.ifWhole, fault("with a passkey that was not theirs"))
	default:
		c.Checked++
	}
	if approved.Passkey != nil && approved.Passkey.Grant {
		c.forAWhile[approved.Transaction] = append(c.forAWhile[approved.Transaction], approved.Person)
	}
	return nil
}

// missing says which approval of a confirmed request lacks the signature that its action requires, or is empty.
func (c *SignatureCheck) missing(r *loggedRequest, action *policy.Action) string {
	for _, a := range r.confirmers() {
		switch {
		case !action.RequiresPasskey() || a.Channel != rules.Web:
		case a.Event != "granted" && a.Passkey == nil:
			return fmt.Sprintf("%q approved it without the passkey that its policy requires", a.Person)
		case a.Event == "granted" && !c.signedGrant(r.created, a):
			c.ifWhole = cmp.Or(c.ifWhole, error(audit.Fault(fmt.Sprintf("transaction %s was confirmed by a grant that %q did not sign for it", a.Transaction, a.Person))))
		}
	}
	return ""
}

func (c *SignatureCheck) signedGrant(created, granted audit.Entry) bool {
	g := c.grants[granted.Grant]
	for slot, value := range g.Values {
		if created.Values[slot] != value && !created.Erased() {
			return false
		}
	}
	return slices.Contains(c.forAWhile[g.Transaction], granted.Person) && granted.Time.Before(g.ExpiresAt) &&
		g.Action == created.Action && g.Client == created.Client && g.Requester == created.Requester
}
