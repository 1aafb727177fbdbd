package passkey_test

import (
	"crypto/sha256"
	"testing"

	"assent/approval/passkey"
	"assent/audit/event"
)

func TestPasskeysNeedANameAndASecureOrigin(t *testing.T) {
	for address, want := range map[string]string{
		"http://localhost:8080": "http://localhost:8080", "http://a.localhost": "http://a.localhost", "https://Assent.Example.com:443/x": "https://assent.example.com",
		"http://127.0.0.1:8080": "", "https://[::1]": "", "https://192.0.2.1": "", "http://assent.example.com": "", "http://notlocalhost": "", "": "",
	} {
		if got := passkey.SiteAt(address).Origin; got != want {
			t.Errorf("%q gives the origin %q, want %q", address, got, want)
		}
	}
}

func TestTheChallengeIsAsTheManualSays(t *testing.T) {
	const text = `{"action_type":"push","binding":"b","client":"agent","grant":true,"person":"lead","policy_hash":"h","question":"Push <я>?",` +
		`"requester":"dev","slot_values":{"branch":"<я>","force":"true"},"step":2,"transaction_id":"T","type":"assent approval"}`
	created := event.Entry{
		Transaction: "T", Client: "agent", Action: "push", Requester: "dev", Question: "Push <я>?", Binding: "b", PolicyHash: "h",
		Values: map[string]string{"force": "true", "branch": "<я>"},
	}
	if got, err := (passkey.Approval{Created: created, Step: 2, Person: "lead", Grant: true}).Challenge(); err != nil || [32]byte(got) != sha256.Sum256([]byte(text)) {
		t.Errorf("got %x, %v", got, err)
	}
}
