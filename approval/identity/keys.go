package identity

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/golang-jwt/jwt/v5"

	"assent/audit"
	"assent/internal/atomicfile"
	"assent/internal/smallfile"
)

const seedSize = 32

// Keys are the host's secrets. They live in a file, never in Postgres, so that access to the
// database is not enough to sign anything. Replicas share the file.
type Keys struct {
	file    keyFile
	signers map[string]ed25519.PrivateKey
}

type keyFile struct {
	Version int `json:"version"`
	// Secret keys the hashes of client secrets, the tokens of links and the MACs of rows. Only a revocation replaces it.
	Secret []byte `json:"secret"`
	// Keys is oldest first. The last one signs, and all verify.
	Keys []storedKey `json:"keys"`
	// Next verifies but does not sign yet, so that every replica can learn it before any uses it.
	Next *storedKey `json:"next,omitempty"`
	// SignsRows is set once the host's rows have MACs, so that it never signs unchecked rows again.
	SignsRows bool `json:"signs_rows,omitempty"`
	// Revoked has what is kept of earlier files, oldest first. Nothing in it signs or verifies for the host.
	Revoked []revokedFile `json:"revoked,omitempty"`
}

// all returns every key that verifies, oldest first.
func (f keyFile) all() []storedKey {
	if f.Next == nil {
		return f.Keys
	}
	return append(slices.Clone(f.Keys), *f.Next)
}

func (f keyFile) signing() storedKey { return f.Keys[len(f.Keys)-1] }

type storedKey struct {
	ID   string `json:"id"`
	Seed []byte `json:"seed"`
}

func newKey() storedKey {
	return storedKey{ID: hex.EncodeToString(randomBytes(4)), Seed: randomBytes(seedSize)}
}

func (k storedKey) audit() audit.Key { return audit.Key{ID: k.ID, Secret: derive(k.Seed, "audit")} }

// ReadKeys reads the key file at path.
func ReadKeys(path string) (*Keys, error) {
	data, err := smallfile.Read(path, 16<<20)
	if err != nil {
		return nil, fmt.Errorf("read the key file: %w", err)
	}
	var f keyFile
	badSeed := func(k storedKey) bool { return len(k.Seed) != seedSize }
	// The decoder's error is left out: it can quote the file.
	if json.Unmarshal(data, &f) != nil || f.Version != 1 || len(f.Secret) != seedSize || len(f.Keys) == 0 || slices.ContainsFunc(f.all(), badSeed) {
		return nil, fmt.Errorf("%s is not a key file that this release can read: restore it from a backup", path)
	}
	return keysOf(f), nil
}

func keysOf(f keyFile) *Keys {
	keys := &Keys{file: f, signers: map[string]ed25519.PrivateKey{}}
	for _, k := range f.all() {
		keys.signers[k.ID] = ed25519.NewKeyFromSeed(derive(k.Seed, "jwt"))
	}
	return keys
}

func newKeyFile() keyFile {
	return keyFile{Version: 1, Secret: randomBytes(seedSize), Keys: []storedKey{newKey()}, SignsRows: true}
}

// CreateKeys writes a new key file at path, unless one is there. The file appears whole or not
// at all, so replicas that start together on one folder agree.
func CreateKeys(path string) error {
	err := atomicfile.Write(path, atomicfile.Options{Exclusive: true, SyncFolder: true}, newKeyFile().encode)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("create the key file: %w", err)
	}
	return nil
}

func (f keyFile) encode(draft *os.File) error { return json.NewEncoder(draft).Encode(f) }

// Audit returns the keys of the audit log. The first is the oldest, and the last is the one that signs.
func (k *Keys) Audit() []audit.Key {
	var keys []audit.Key
	for _, key := range k.file.all() {
		keys = append(keys, key.audit())
	}
	if k.file.Next != nil {
		keys = append(keys, k.file.signing().audit())
	}
	return keys
}

// Token returns a token derived from subject, which cannot be guessed without the key file.
// It can be derived again when needed, so only its hash has to be stored.
func (k *Keys) Token(subject string) string {
	return base64.RawURLEncoding.EncodeToString(derive(k.file.Secret, "token "+subject)[:24])
}

// sessionToken returns the token of the session that a sign-in link starts, from one page.
func (k *Keys) sessionToken(link, attempt string) string {
	return base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(derive(k.file.Secret, "session "+link+" "+attempt))
}

// RowKey returns the key that authenticates the database's rows.
func (k *Keys) RowKey() []byte { return derive(k.file.Secret, "rows") }

// SignsRows reports that the rows of these keys' database have been given MACs.
func (k *Keys) SignsRows() bool { return k.file.SignsRows }

// Cipher returns a cipher for secrets that the host has to read back from the database. It picks its own nonces.
func (k *Keys) Cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(derive(k.file.Secret, "encryption"))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// PushKey returns the key by which push services know this host (VAPID). Subscriptions are bound to it, so only a revocation replaces it.
func (k *Keys) PushKey() (*ecdh.PrivateKey, error) {
	return ecdh.P256().NewPrivateKey(derive(k.file.Secret, "push"))
}

// hashSecret is keyed, so that a weak secret cannot be guessed from a copy of the database.
func (k *Keys) hashSecret(client, secret string) []byte {
	return hashSecret(k.file.Secret, client, secret)
}

func hashSecret(key []byte, client, secret string) []byte {
	return derive(derive(key, "client "+client), secret)
}

func derive(key []byte, purpose string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(purpose))
	return h.Sum(nil)
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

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
