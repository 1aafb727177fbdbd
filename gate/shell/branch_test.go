package shell_test

import "testing"

func TestAScriptsArgumentsPickItsBranch(t *testing.T) {
	t.Parallel()
	wantReached(t, project(t, map[string]string{
		"case.sh": `main() { case "${1:-status}" in status|st) act status;; reset*) act reset;; *) act usage;; esac; }; main "$@"`,
		"if.sh":   `if [ "$1" = up ]; then act up; elif [[ $1 != down ]]; then act other; else act down; fi; [ -n "$2" ] && act more`,
	}), map[string]string{
		"./case.sh st":                         "status",
		"./case.sh":                            "status",
		"./case.sh reset/all":                  "reset",
		"./case.sh x":                          "usage",
		`./case.sh "$x"`:                       "status; reset; usage",
		"./if.sh up":                           "up",
		"./if.sh down 1":                       "down; more",
		"./if.sh $x":                           "up; other; down; more",
		"case a in a) act a;; b) act b;; esac": "a; b",
	})
}
