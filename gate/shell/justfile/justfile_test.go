package justfile_test

import (
	"testing"

	"assent/gate/shell/justfile"
)

func FuzzCommands(f *testing.F) {
	f.Add("set export\nimport? 'a'\nmod m\nx := if `a` == env('A', \"b\") { 'c' / x } else { quote('''d''') }\nalias s := a\n" +
		"[no-cd, script('sh')]\n@a $p=(x + 'y') *q: (b p) && m::b\n  echo {{p}} {{{{ \\\n  more\nb p:\n  #!/bin/sh\n  echo\n")
	f.Fuzz(func(t *testing.T, text string) {
		const budget = 100_000
		work := 0
		defer func() {
			if p := recover(); p != nil && work <= budget {
				t.Fatalf("%q: %v", text, p)
			}
		}()
		justfile.Commands(justfile.Invocation{
			File: "/srv/justfile", Dir: "/srv", From: "/srv",
			InEnvironment: func(string) (string, bool, bool) { return "", false, false },
			Load:          func(string) (string, bool) { return text, true },
			Spend: func(steps int) {
				if work += steps; work > budget {
					panic("too much work")
				}
			},
		})
	})
}
