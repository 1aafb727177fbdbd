package server

import (
	"testing"

	"assent/approval/policy"
)

func TestAnyLoginGivesAValidStarter(t *testing.T) {
	t.Parallel()
	for login, want := range map[string]string{
		"root": "root", `CORP\Build Agent`: "build-agent", "1000": "1000", "null": "null", "": "owner", "anyone": "owner", "$": "owner",
	} {
		p, err := policy.Parse(policy.Starter(personFor(login)))
		if err != nil {
			t.Fatalf("%q: %v", login, err)
		}
		if got := firstPerson(p); got != want {
			t.Errorf("%q became %q, want %q", login, got, want)
		}
	}
}
