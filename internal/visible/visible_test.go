package visible_test

import (
	"testing"
	"unicode"

	"assent/internal/visible"
)

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	t.Parallel()
	for _, s := range []string{
		"", "git push -f && echo `id` > a_b[0]\n\tdone", `C:\new\users`, "ветка 分支 فرع é e\u0301",
		"🚀 👍🏽 🇩🇪 ⚠\uFE0F ℹ\uFE0F 1\uFE0F\u20E3", "👩🏽\u200D💻 ❤\uFE0F\u200D🔥",
	} {
		if got := visible.String(s); got != s {
			t.Errorf("String(%+q) = %+q", s, got)
		}
	}
}

func TestHiddenCharactersBecomeEscapes(t *testing.T) {
	t.Parallel()
	for in, want := range map[string]string{
		"safe\u202Egnp.exe":   `safe\u202Egnp.exe`,
		"ma\u200Bin":          `ma\u200Bin`,
		"ma\u200Din":          `ma\u200Din`,
		"rm -rf /\rls":        `rm -rf /\rls`,
		"\x1b[2K\x00\u0085":   `\u001B[2K\u0000\u0085`,
		"a\u00A0b\u2028c":     `a\u00A0b\u2028c`,
		"\u3164\u2800\u034F":  `\u3164\u2800\u034F`,
		"ok\U000E0041":        `ok\U000E0041`,
		"a\uFE0F":             `a\uFE0F`,
		"🚀\uFE0F\uFE0F\uFE01": "🚀\uFE0F" + `\uFE0F\uFE01`,
		"🚀\u200D":             `🚀\u200D`,
		"caf\xe9":             `caf\xE9`,
	} {
		if got := visible.String(in); got != want {
			t.Errorf("String(%+q) = %+q, want %+q", in, got, want)
		}
		if again := visible.String(want); again != want {
			t.Errorf("a second pass made %+q of %+q", again, want)
		}
	}
}

func TestNoFormatOrControlCharacterHidesInAWord(t *testing.T) {
	t.Parallel()
	for r := range unicode.MaxRune {
		if r == '\n' || r == '\t' || !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			continue
		}
		if s := "a" + string(r) + "b"; visible.String(s) == s {
			t.Errorf("%U was left as it is", r)
		}
	}
}
