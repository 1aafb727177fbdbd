package approval

import (
	"bytes"
	"cmp"
	"fmt"

	"assent/approval/passkey"
	"assent/audit"
)

// A SignatureCheck follows who has which passkeys through a log, and checks each approval that was given in a browser.
type SignatureCheck struct {
	// Checked counts the approvals that a passkey signed while the log shows it as that person's. Unattributed
	// counts those with a valid signature from a key that it does not show so. Only a partial export has any.
	Checked, Unattributed int64

	keys    map[string]map[string][]byte // by person and passkey
	ifWhole error
}

func (c *SignatureCheck) track(e audit.Entry) {
	switch {
	case e.Event == "unenrolled":
		delete(c.keys[e.Person], e.Account)
	case e.Event == "enrolled" && e.Passkey != nil:
		if c.keys[e.Person] == nil {
			c.keys[e.Person] = map[string][]byte{}
		}
		c.keys[e.Person][e.Account] = e.Passkey.PublicKey
	}
}

func (c *SignatureCheck) check(created, approved audit.Entry) error {
	fault := func(how string) error {
		return audit.Fault(fmt.Sprintf("%q approved transaction %s %s", approved.Person, approved.Transaction, how))
	}
	switch own := c.keys[approved.Person]; {
	case approved.Passkey == nil && len(own) > 0:
		c.ifWhole = cmp.Or(c.ifWhole, fault("without the passkey that they had"))
	case approved.Passkey == nil:
	case passkey.CheckLogged(created, approved) != nil:
		return fault("with a passkey's signature that is not for that request")
	case !bytes.Equal(own[approved.Passkey.ID], approved.Passkey.PublicKey):
		c.Unattributed++
		c.ifWhole = cmp.Or(c.ifWhole, fault("with a passkey that was not theirs"))
	default:
		c.Checked++
	}
	return nil
}
