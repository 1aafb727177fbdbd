// Package receipt checks a host's receipts without the host.
package receipt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"assent/approval/client"
	"assent/approval/policy"
)

// maxFile is as much as a client accepts from a host in one reply.
const maxFile = 16 << 20

// A Refusal says why a token does not prove what was expected. Any other error means that it could not be checked.
type Refusal []string

func (r Refusal) Error() string { return strings.Join(r, "; ") }

func refuse(format string, args ...any) Refusal { return Refusal{fmt.Sprintf(format, args...)} }

// Claims are what the host signed.
type Claims struct {
	jwt.RegisteredClaims
	client.Receipt
}

// Read returns the token in a file that contains either a bare JWT or a transaction's result.
func Read(r io.Reader) (token string, err error) {
	text, err := readText(r)
	switch {
	case err != nil:
		return "", err
	case text == "":
		return "", errors.New("it is empty: give it a receipt, or the output of assent ask --json")
	case !strings.HasPrefix(text, "{"):
		return text, nil
	}
	var result client.Result
	// What follows the result is the output of the command that ask ran.
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&result); err != nil || result.Outcome == "" {
		return "", errors.New("it is not the whole output of assent ask --json: give that, or the receipt alone")
	}
	if result.Receipt == "" {
		return "", refuse("the result has no receipt: its outcome is %q", result.Outcome)
	}
	return result.Receipt, nil
}

// readText decodes text by its byte order mark, since PowerShell's > writes UTF-16.
func readText(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return "", fmt.Errorf("it is larger than %d MiB: check that it is the right file", maxFile>>20)
	}
	return strings.TrimSpace(string(text)), err
}

// Verify returns a token's claims only if it is a receipt, one of keys signed it, and it is all
// that was expected at the time now.
func Verify(token string, keys PublicKeys, want Expected, now time.Time) (Claims, error) {
	var claims Claims
	parsed, err := jwt.ParseWithClaims(token, &claims, keys.signerOf, jwt.WithStrictDecoding())
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return Claims{}, refusal
	}
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return Claims{}, errors.New("this is not a whole JWT: give one receipt on one line, or the output of assent ask --json")
	case err != nil || !parsed.Valid:
		return Claims{}, refuse("the signature does not hold: the receipt was altered, or the host did not sign it")
	case claims.IssuedAt == nil:
		return Claims{}, refuse("the receipt has no time")
	}
	if refusal := want.mismatches(claims, now); len(refusal) > 0 {
		return Claims{}, refusal
	}
	return claims, nil
}

// signerOf returns the verification key only for a receipt, since the host signs its other tokens with the same keys.
func (k PublicKeys) signerOf(t *jwt.Token) (any, error) {
	id, _ := t.Header["kid"].(string)
	kind, _ := t.Header["typ"].(string)
	switch {
	case t.Method != jwt.SigningMethodEdDSA:
		return nil, refuse("the algorithm is %q, and a receipt's is EdDSA", t.Method.Alg())
	case kind != client.ReceiptType:
		return nil, refuse("this is not a receipt: its type is %.64q, not %q", kind, client.ReceiptType)
	case k[id] == nil:
		return nil, refuse("the key %.64q is not among the saved keys: another host signed it, or the host has a new key", id)
	}
	return k[id], nil
}

// clockSlack is how far the host's clock may be ahead before a receipt's age means nothing.
const clockSlack = time.Minute

// Expected is what a receipt must say. Client, Action and Binding are always compared, even if empty.
type Expected struct {
	Client, Action, Binding string
	// Slots need not name every slot, but must name one that was lowered. A blank value demands that the slot had none.
	Slots map[string]string
	// Approvers must all have approved. Whoever broke the glass does not count.
	Approvers []string
	// MaxAge counts from the confirmation. Zero admits any age.
	MaxAge time.Duration
	// RefuseBreakGlass refuses a confirmation that was given in an emergency.
	RefuseBreakGlass bool
}

func (e Expected) mismatches(c Claims, now time.Time) (found Refusal) {
	expect := func(ok bool, what, got, want string) {
		if !ok {
			found = append(found, fmt.Sprintf("%s is %s, expected %s", what, quote(got), quote(want)))
		}
	}
	expect(c.ClientID == e.Client, "the client", c.ClientID, e.Client)
	expect(strings.EqualFold(c.ActionType, e.Action), "the action", c.ActionType, e.Action)
	expect(c.Binding == e.Binding, "the binding", c.Binding, e.Binding)
	for _, name := range slices.Sorted(maps.Keys(e.Slots)) {
		got, want := c.SlotValues[name], e.Slots[name]
		expect(slotEquals(c.SlotTypes[name], got, want), "the slot "+name, got, want)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Changes)) {
		if _, named := e.Slots[name]; !named { // the binding may stand for the value that was asked for
			found = append(found, fmt.Sprintf("the slot %s was lowered from %s to %s: name the value that you will use", name, c.Changes[name].Asked, c.Changes[name].Approved))
		}
	}
	return slices.Concat(found, e.missingApprovals(c), e.staleness(now.Sub(c.IssuedAt.Time)))
}

func (e Expected) missingApprovals(c Claims) (found Refusal) {
	if c.BreakGlass != nil && e.RefuseBreakGlass {
		found = refuse("%s confirmed it by breaking the glass: %q", c.BreakGlass.Person, c.BreakGlass.Reason)
	}
	for _, person := range e.Approvers {
		switch {
		case c.BreakGlass != nil && c.BreakGlass.Person == person:
			found = append(found, fmt.Sprintf("%q broke the glass, and so does not count as an approver", person))
		case person == "" || !slices.ContainsFunc(c.Approvers, func(a client.Approver) bool { return a.Person == person }):
			found = append(found, fmt.Sprintf("%q is not among the approvers", person))
		}
	}
	return found
}

func (e Expected) staleness(age time.Duration) Refusal {
	switch {
	case e.MaxAge == 0:
		return nil
	case age > e.MaxAge:
		return refuse("it is %s old, expected at most %s", age.Round(time.Second), e.MaxAge)
	case age < -clockSlack:
		return refuse("it is dated %s ahead: check this machine's clock and the host's", -age.Round(time.Second))
	}
	return nil
}

// slotEquals reports whether the host would have stored want as got. A value that the host would refuse equals nothing.
func slotEquals(slotType, got, want string) bool {
	if strings.TrimSpace(want) == "" {
		return got == ""
	}
	canonical, err := policy.Canonical(slotType, want)
	return err == nil && got == canonical
}

func quote(value string) string {
	if value == "" {
		return "none"
	}
	return fmt.Sprintf("%q", value)
}
