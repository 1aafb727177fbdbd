package server_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval/client"
	"assent/audit"
	"assent/gate/receipt"
	"assent/server"
	"assent/server/servertest"
)

// wantSigner checks a transaction's receipt against the keys that a replica publishes.
func wantSigner(t *testing.T, replica *servertest.Host, id, want string) {
	t.Helper()
	published, err := receipt.FetchKeys(replica.Ctx, replica.Address(), nil)
	replica.Must(err)
	keys, err := receipt.ReadKeys(strings.NewReader(published))
	replica.Must(err)
	if _, err := jwt.Parse(replica.Result(id).Receipt, func(*jwt.Token) (any, error) { return keys[want], nil }); err != nil {
		t.Fatalf("the receipt does not verify under %s: %v", want, err)
	}
}

func TestReplicasRotateOneByOneAndAllThatWasSignedVerifies(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	before, oldKey, logKey := approvedPush(h, "before", "Approve"), h.Keys.SigningID(), h.Audit.PublicKey()
	var export bytes.Buffer
	h.Must(h.Audit.ExportJSONL(h.Ctx, &export, audit.Filter{}))
	saved, err := h.Audit.Checkpoint(h.Ctx)
	h.Must(err)

	prepared, err := h.Identities.PrepareKey(h.Ctx, h.KeyFile)
	h.Must(err)
	h.Restart()
	wantSigner(t, h, approvedPush(h, "prepared", "Approve"), oldKey)

	newKey, err := h.Identities.RotateKey(h.Ctx, h.KeyFile)
	if err != nil || newKey != prepared || newKey == oldKey {
		t.Fatalf("rotated from %s to %s, %v; prepared %s", oldKey, newKey, err, prepared)
	}
	rotated, err := server.Open(h.Ctx, h.Config) // a replica that has restarted, while h has not
	h.Must(err)
	token, err := rotated.Keys.Sign("test", jwt.RegisteredClaims{})
	h.Must(err)
	h.Must(h.Keys.Verify("test", token, &jwt.RegisteredClaims{}))
	h.Must(rotated.Close())
	verifyLog(h, audit.VerifyConfig{})

	h.Restart()
	wantSigner(t, h, approvedPush(h, "after", "Approve"), newKey)
	wantSigner(t, h, before, oldKey)
	h.Must(h.Client("agent").Consume(h.Ctx, before, pushTo("before")))
	if r := verifyLog(h, audit.VerifyConfig{Saved: bytes.NewReader(saved.Note)}); r.SavedSize == 0 || h.Audit.PublicKey() != logKey {
		t.Errorf("the log is another: %+v", r)
	}
	_, err = audit.VerifyExport(&export, h.Audit.PublicKey(), audit.VerifyConfig{})
	h.Must(err)
}

func TestAReplicaThatMissedARotationServesOnButCannotStartAgain(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	text, err := os.ReadFile(h.KeyFile)
	h.Must(err)
	elsewhere := filepath.Join(t.TempDir(), "keys.json")
	h.Must(os.WriteFile(elsewhere, text, 0o600))
	newKey, err := h.Identities.RotateKey(h.Ctx, elsewhere)
	h.Must(err)

	h.WantOutcome(approvedPush(h, "meanwhile", "Approve"), client.Confirmed, "")
	_, err = server.Open(h.Ctx, h.Config)
	wantRefusal(t, err, "uses key "+newKey)

	h.Must(os.Rename(elsewhere, h.KeyFile))
	h.Restart()
	verifyLog(h, audit.VerifyConfig{})
}

func TestAReplicaThatMissedTheSecondRoundStartsWithAWarning(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	oldKey := h.Keys.SigningID()
	_, err := h.Identities.PrepareKey(h.Ctx, h.KeyFile)
	h.Must(err)
	text, err := os.ReadFile(h.KeyFile)
	h.Must(err)
	elsewhere := filepath.Join(t.TempDir(), "keys.json")
	h.Must(os.WriteFile(elsewhere, text, 0o600))
	_, err = h.Identities.RotateKey(h.Ctx, elsewhere)
	h.Must(err)

	h.Restart()
	h.WaitForLog("still signs with the retired key")
	wantSigner(t, h, approvedPush(h, "meanwhile", "Approve"), oldKey)
}

func TestALinkedKeyFileIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link := filepath.Join(t.TempDir(), "keys.json")
	h.Must(os.Symlink(h.KeyFile, link))
	_, err := h.Identities.RotateKey(h.Ctx, link)
	wantRefusal(t, err, "is a link")
	h.Restart()
}
