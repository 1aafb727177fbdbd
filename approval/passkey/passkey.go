// Package passkey makes and checks WebAuthn ceremonies. It stores nothing, and every ceremony needs user verification.
package passkey

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"

	"assent/audit/event"
)

// ErrRefused is wrapped by every error for a response that proves nothing.
var ErrRefused = errors.New("the passkey was not accepted")

// A Site is the relying party: the one origin at which its passkeys work.
type Site struct {
	// Origin is empty if browsers offer no passkeys at the host's address.
	Origin string
	domain string
}

// SiteAt returns the site at a URL. Browsers need a domain, not an IP address, and https except on localhost.
func SiteAt(address string) Site {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil {
		return Site{}
	}
	_, notIP := netip.ParseAddr(u.Hostname())
	if local := strings.HasSuffix("."+u.Hostname(), ".localhost"); notIP == nil || u.Scheme != "https" && !local {
		return Site{}
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return Site{Origin: u.Scheme + "://" + strings.TrimSuffix(u.Host, defaultPort), domain: u.Hostname()}
}

// A Key is the public half of a passkey.
type Key struct {
	Credential []byte                            `json:"credential"`
	Public     []byte                            `json:"public"`
	Transports []protocol.AuthenticatorTransport `json:"transports,omitempty"`
}

// ID is a short name for the credential.
func (k Key) ID() string {
	sum := sha256.Sum256(k.Credential)
	return hex.EncodeToString(sum[:10])
}

var algorithms = []protocol.CredentialParameter{
	{Type: protocol.PublicKeyCredentialType, Algorithm: webauthncose.AlgES256},
	{Type: protocol.PublicKeyCredentialType, Algorithm: webauthncose.AlgEdDSA},
	{Type: protocol.PublicKeyCredentialType, Algorithm: webauthncose.AlgRS256},
}

// Options is what a page needs for its ceremonies: first to sign with a passkey, then to create one. Either may be nil.
type Options struct {
	Get    *protocol.PublicKeyCredentialRequestOptions  `json:"get,omitempty"`
	Create *protocol.PublicKeyCredentialCreationOptions `json:"create,omitempty"`
}

// Get asks one of these keys, or with none any of the site's, to sign a challenge.
func (s Site) Get(challenge []byte, keys []Key) *protocol.PublicKeyCredentialRequestOptions {
	return &protocol.PublicKeyCredentialRequestOptions{
		Challenge: challenge, RelyingPartyID: s.domain, AllowedCredentials: describe(keys), UserVerification: protocol.VerificationRequired,
	}
}

// A User is whom a passkey is made for.
type User struct {
	// Handle is opaque. An authenticator keeps one passkey for each handle and domain.
	Handle   string
	ID, Name string
}

// Create asks for a new passkey, on an authenticator that has none of the existing ones.
func (s Site) Create(challenge []byte, u User, existing []Key) *protocol.PublicKeyCredentialCreationOptions {
	return &protocol.PublicKeyCredentialCreationOptions{
		Challenge: challenge, Parameters: algorithms, CredentialExcludeList: describe(existing),
		RelyingParty: protocol.RelyingPartyEntity{ID: s.domain, CredentialEntity: protocol.CredentialEntity{Name: "Assent"}},
		User:         protocol.UserEntity{ID: protocol.URLEncodedBase64(u.Handle), DisplayName: u.Name, CredentialEntity: protocol.CredentialEntity{Name: u.ID}},
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementPreferred, UserVerification: protocol.VerificationRequired,
		},
	}
}

func describe(keys []Key) (all []protocol.CredentialDescriptor) {
	for _, k := range keys {
		all = append(all, protocol.CredentialDescriptor{Type: protocol.PublicKeyCredentialType, CredentialID: k.Credential, Transport: k.Transports})
	}
	return all
}

// Register checks a browser's response to [Site.Create]. The caller must check the challenge that it returns.
func (s Site) Register(response string) (k Key, challenge []byte, err error) {
	r, err := protocol.ParseCredentialCreationResponseBytes([]byte(response))
	if err != nil {
		return k, nil, refused(err)
	}
	claimed := r.Response.CollectedClientData.Challenge
	_, err = r.Verify(claimed, s.domain, []string{s.Origin}, nil, nil, protocol.TopOriginExplicitVerificationMode,
		false, true, true, nil, algorithms, protocol.AttestationPolicy{}, protocol.SignaturePolicy{})
	if err != nil {
		return k, nil, refused(err)
	}
	made := r.Response.AttestationObject.AuthData.AttData
	return Key{made.CredentialID, made.CredentialPublicKey, r.Response.Transports}, decode(claimed), nil
}

// An Assertion is a browser's response to [Site.Get], parsed but not verified.
type Assertion struct {
	parsed *protocol.ParsedCredentialAssertionData
}

// ParseAssertion reads what PublicKeyCredential.toJSON gives.
func ParseAssertion(response string) (Assertion, error) {
	parsed, err := protocol.ParseCredentialRequestResponseBytes([]byte(response))
	return Assertion{parsed}, refused(err)
}

// KeyID is the [Key.ID] that it claims to be from.
func (a Assertion) KeyID() string { return Key{Credential: a.parsed.RawID}.ID() }

// Challenge is what it claims to sign.
func (a Assertion) Challenge() []byte { return decode(a.parsed.Response.CollectedClientData.Challenge) }

// Verify checks that one of the keys signed a challenge at this site, and returns the signature as it is logged.
func (s Site) Verify(a Assertion, challenge []byte, keys []Key) (*event.Passkey, error) {
	i := slices.IndexFunc(keys, func(k Key) bool { return slices.Equal(k.Credential, a.parsed.RawID) })
	if i < 0 {
		return nil, refused(errors.New("it is not one of this person's"))
	}
	if err := s.verify(a, challenge, keys[i].Public); err != nil {
		return nil, err
	}
	r := a.parsed.Raw.AssertionResponse
	return &event.Passkey{ID: keys[i].ID(), PublicKey: keys[i].Public, AuthenticatorData: r.AuthenticatorData, ClientData: r.ClientDataJSON, Signature: r.Signature}, nil
}

func (s Site) verify(a Assertion, challenge, publicKey []byte) error {
	return refused(a.parsed.Verify(protocol.URLEncodedBase64(challenge).String(), s.domain, "", []string{s.Origin}, nil, nil,
		protocol.TopOriginExplicitVerificationMode, false, true, true, publicKey, protocol.SignaturePolicy{}))
}

// decode returns nothing that matches any challenge if text is not base64.
func decode(text string) []byte {
	challenge, _ := base64.RawURLEncoding.DecodeString(text)
	return challenge
}

func refused(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrRefused, err)
}
