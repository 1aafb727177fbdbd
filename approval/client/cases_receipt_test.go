package client_test

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"assent/approval/client"
)

// An object is a token's header or claims, which the cases may spoil in any way.
type object = map[string]any

type receiptCases struct {
	Claims object
	Cases  []receiptCase
}

type receiptCase struct {
	Name           string
	Valid          bool
	Header, Claims object
	// Altered and Suffix change the token after it is signed.
	Altered object
	Suffix  string
	Expect  call
}

// sign signs the case's token with a new key.
func (c receiptCase) sign(t *testing.T, claims object) job {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	part := func(layers ...object) string {
		merged := object{}
		for _, layer := range layers {
			maps.Copy(merged, layer)
		}
		text, err := json.Marshal(merged)
		must(t, err)
		return encode(text)
	}
	header := part(object{"alg": "EdDSA", "typ": client.ReceiptType, "kid": "k1"}, c.Header)
	signature := ed25519.Sign(private, []byte(header+"."+part(claims, c.Claims)))

	verify := c.Expect
	verify.Call, verify.Want = "verify", "refused"
	if c.Valid {
		verify.Want = "t1"
	}
	verify.ClientID, verify.Action = cmp.Or(verify.ClientID, "shop"), cmp.Or(verify.Action, "refund")
	verify.Token = header + "." + part(claims, c.Claims, c.Altered) + "." + encode(signature) + c.Suffix
	verify.Keys = fmt.Sprintf(`{"keys": [{"kty": "RSA", "kid": "other"}, {"kty": "OKP", "crv": "Ed25519", "kid": "k1", "x": %q}]}`, encode(public))
	return hostCase{Calls: []call{verify}}.start(t, nil) // whose host must get no request
}
