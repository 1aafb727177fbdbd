package api

import (
	"crypto/sha256"
	"sync"
	"time"

	"assent/approval/identity"
)

// verifiedTokens caches the tokens whose signature has been checked. It does not know whether a credential has been
// revoked. It is emptied when it is full.
type verifiedTokens struct {
	mu     sync.Mutex
	byHash map[[sha256.Size]byte]verifiedToken
}

type verifiedToken struct {
	credential identity.Credential
	expires    time.Time
}

func (v *verifiedTokens) get(token string) (identity.Credential, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	found := v.byHash[sha256.Sum256([]byte(token))]
	return found.credential, time.Now().Before(found.expires)
}

func (v *verifiedTokens) put(token string, verified verifiedToken) {
	const most = 20_000
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byHash == nil || len(v.byHash) >= most {
		v.byHash = map[[sha256.Size]byte]verifiedToken{}
	}
	v.byHash[sha256.Sum256([]byte(token))] = verified
}
