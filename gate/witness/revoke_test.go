package witness_test

import (
	"strings"
	"testing"

	"assent/gate/witness"
	"assent/server"
	"assent/server/servertest"
)

func TestTheKeptTreeOutlastsARevocation(t *testing.T) {
	l := newLaptop(t)
	h := l.host
	l.grow(3)
	before, _ := l.proven()
	h.Must(h.Close())
	revoked, err := server.Revoke(h.Ctx, h.Config)
	h.Must(err)
	const newSecret = servertest.Secret + "-new"
	h.Config.Secret = func(string) (string, error) { return newSecret, nil }
	h.Start()
	if memory, _ := l.check(); memory.Kept.Note != before.Kept.Note || memory.Unproven.Checks != 1 {
		t.Errorf("with the old login, remembers %+v", memory)
	}
	l.login.Secret = newSecret
	_, findings := l.proven(witness.KeyChanged)
	if f := findings[0]; f.Kept.Note != before.Kept.Note || !strings.Contains(f.String(), revoked.AuditKey) {
		t.Errorf("found %+v", f)
	}
}
