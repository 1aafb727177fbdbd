package inline_test

import (
	"testing"

	"assent/gate/shell/inline"
)

func FuzzEffects(f *testing.F) {
	f.Add("import os as o\nfor d in ['a']: o.remove(f'{d}' + d)\n(Path.home() / '''b''').unlink(); subprocess.run(['a'], cwd='b')")
	f.Add("const c = require('fs'); c.rmSync(`a${b}`, {recursive: true}) /* a */ // b")
	f.Add("system <<~A, %w[a b]\n x\nA\nunlink qq{$a} . $ENV{HOME}; s/a/b/; eval(decode64('a'))")
	f.Fuzz(func(t *testing.T, code string) {
		for _, language := range []inline.Language{inline.Python, inline.JavaScript, inline.Ruby, inline.Perl, inline.PHP} {
			for _, e := range effects(t, language, code) {
				if len(e.Args) == 0 && e.Kind != inline.Hidden && e.Kind != inline.Program {
					t.Fatalf("%q has an effect on nothing: %+v", code, e)
				}
			}
		}
	})
}

func effects(t *testing.T, language inline.Language, code string) []inline.SideEffect {
	t.Helper()
	const budget = 100_000
	work := 0
	defer func() {
		if p := recover(); p != nil && work <= budget {
			t.Fatalf("%q: %v", code, p)
		}
	}()
	return inline.Effects(language, code, "/home/dev", func(steps int) {
		if work += steps; work > budget {
			panic("too much work")
		}
	})
}
