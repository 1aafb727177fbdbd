package shell_test

import (
	"strings"
	"testing"
)

func TestCommandSaysWhereItRunsAndWhatItIsGiven(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"export A=1; B=2; C=$x psql":               "A=1 C|||",
		"docker exec -e PGHOST=db api psql":        "PGHOST=db|||api",
		"psql < a.sql":                             "|/srv/shop/a.sql||",
		"cat /x/a.sql | psql":                      "|/x/a.sql||",
		"cd $d; psql < a.sql":                      "|||",
		"ssh box psql < a.sql":                     "|/srv/shop/a.sql|box|",
		"ssh box 'psql < /a.sql'":                  "||box|",
		"kubectl -n prod exec -it db-0 -- psql":    "||db-0|",
		"ssh box docker run --rm postgres:17 psql": "||box|postgres:17",
	} {
		c := last(script)
		if got := strings.Join([]string{strings.Join(c.Env, " "), c.StdinFile, c.Host, c.Container}, "|"); got != want {
			t.Errorf("%q gives %q, want %q", script, got, want)
		}
	}
}
