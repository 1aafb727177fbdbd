package identity

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/golang-jwt/jwt/v5"
)

// SigningID returns the id of the key that signs.
func (k *Keys) SigningID() string { return k.file.signing().ID }

// Sign returns an EdDSA JWT whose "typ" header is kind.
func (k *Keys) Sign(kind string, claims jwt.Claims) (string, error) {
	id := k.SigningID()
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims)
	token.Header["typ"], token.Header["kid"] = kind, id
	signed, err := token.SignedString(k.signers[id])
	if err != nil {
		return "", fmt.Errorf("sign %s: %w", kind, err)
	}
	return signed, nil
}

// Verify fills claims from a token that Sign made for the same kind, so that one kind of token
// never passes as another.
func (k *Keys) Verify(kind, token string, claims jwt.Claims, options ...jwt.ParserOption) error {
	options = append(options, jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}))
	_, err := jwt.ParseWithClaims(token, claims, func(t *jwt.Token) (any, error) {
		id, _ := t.Header["kid"].(string)
		signer, ok := k.signers[id]
		if !ok || t.Header["typ"] != kind {
			return nil, errors.New("another kind of token, or another host's")
		}
		return signer.Public(), nil
	}, options...)
	return err
}

// A PublicKey verifies the tokens whose "kid" header is ID.
type PublicKey struct {
	ID  string
	Key ed25519.PublicKey
}

// Public returns every key that has signed tokens or is prepared to, oldest first.
func (k *Keys) Public() []PublicKey {
	var keys []PublicKey
	for _, key := range k.file.all() {
		keys = append(keys, PublicKey{ID: key.ID, Key: k.signers[key.ID].Public().(ed25519.PublicKey)})
	}
	return keys
}
