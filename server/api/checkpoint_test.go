package api_test

import (
	"net/http"
	"strings"
	"testing"

	"assent/audit"
	"assent/server/servertest"
)

func TestHostSealsByItselfAndAnyoneMayKeepACheckpoint(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	nobody := caller{t: t, h: h}
	var signed string
	for signed == "" || strings.Split(signed, "\n")[1] == "0" { // until the policy's entry is sealed
		signed = nobody.get("/api/audit/checkpoint").want(http.StatusOK).body
	}
	r, err := h.Audit.Verify(h.Ctx, audit.VerifyConfig{Saved: strings.NewReader(signed)})
	if err != nil || r.SavedSize == 0 {
		t.Errorf("got %+v, %v against\n%s", r, err, signed)
	}
}
