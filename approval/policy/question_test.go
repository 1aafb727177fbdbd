package policy_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"assent/approval/policy"
)

func TestApproverSeesEveryValueApartFromTheHostsWords(t *testing.T) {
	t.Parallel()
	a := action(t, parse(t, edit(t, "Pay {sum} to", "{{Pay}} {sum} to")), "pay")
	v := check(t, a, map[string]string{"sum": "5", "to": "{sum}", "why": "a\nb", "urgent": "false", "at": "2030-01-31T09:00:00Z"})
	q := a.Questions(v, time.FixedZone("", 3*60*60)).In()
	equal(t, q.String(), "{Pay} 5 to {sum}?")
	equal(t, q.Spans, []policy.Span{{Text: "{Pay} "}, {Text: "5", Value: true}, {Text: " to "}, {Text: "{sum}", Value: true}, {Text: "?"}})
	equal(t, q.Fields, []policy.Field{{"Urgent", "false", false}, {"At", "2030-01-31 12:00 UTC+03:00", false}, {"Why", "a\nb", true}})

	q = a.Questions(check(t, a, map[string]string{"sum": "5", "at": "2030-01-31T09:00:07.5Z"}), nil).In()
	equal(t, q.String(), "Pay 5?")
	equal(t, q.Fields[0].Text, "2030-01-31 09:00:07.5 UTC")
}

func TestEnumsAreLabelledInTheQuestionsLanguage(t *testing.T) {
	t.Parallel()
	a := action(t, full(t), "agent-tool-call")
	qs := a.Questions(check(t, a, push("main")), nil)
	equal(t, qs.In("ru-RU").String(), "Claude Code хочет отправить ветку в удалённый репозиторий.")
	equal(t, qs.In("fr").String(), "Claude Code wants to push the branch to the remote repository.")
}

func TestFirstPreferenceThatIsOfferedWins(t *testing.T) {
	t.Parallel()
	qs := policy.Questions{{Language: "en"}, {Language: "pt-PT"}, {Language: "pt-BR"}, {Language: "ru"}}
	for preferences, want := range map[string]string{
		"": "en", ",fr,RU_ru,en": "ru", "pt-br": "pt-BR", "pt": "pt-PT", "pt-AO,ru": "pt-PT", "rue": "en",
	} {
		equal(t, qs.In(strings.Split(preferences, ",")...).Language, want)
	}
}

// Whatever the wording, a value is shown whole and never changes the host's words.
func FuzzWording(f *testing.F) {
	f.Add("Pay {sum} to {to}?", "{sum}")
	f.Add("{{{to}}}{to}\n}}", "}}")
	f.Add("No values", "\u202e")
	f.Fuzz(func(t *testing.T, wording, value string) {
		p, err := policy.Parse([]byte(edit(t, `"Pay {sum} to {to}?"`, strconv.Quote(wording))))
		if err != nil {
			return
		}
		a := action(t, p, "pay")
		v, err := a.Check(map[string]string{"sum": "5", "to": value})
		if err != nil || v["to"] == "" {
			return
		}
		q := a.Questions(v, nil).In()
		if !slices.Contains(q.Spans, policy.Span{Text: v["to"], Value: true}) && !slices.Contains(q.Fields, policy.Field{Label: "To", Text: v["to"]}) {
			t.Errorf("%q is not shown in %+v", v["to"], q)
		}
		plain := a.Questions(policy.Values{"sum": "5", "to": "x"}, nil).In()
		isValue := func(s policy.Span) bool { return s.Value }
		equal(t, slices.DeleteFunc(q.Spans, isValue), slices.DeleteFunc(plain.Spans, isValue))
	})
}
