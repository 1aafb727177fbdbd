package messenger

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/rules"
	"assent/internal/visible"
)

var telegram = Limits{Size: 4096, Spans: 100}

func sample() approval.Card {
	return approval.Card{
		Token: strings.Repeat("A", 26), Entitled: true, Answerable: true, Outcome: client.Pending,
		Question: policy.Question{
			Language: "en",
			Spans:    []policy.Span{{Text: "Push "}, {Text: "main\nForce: no", Value: true}, {Text: "?"}},
			Fields:   []policy.Field{{Label: "Force", Text: "true"}, {Label: "Command", Text: "git push\nls \u202Etxt", Block: true}},
		},
		Sums:   []policy.Sum{{Slot: "cost_usd", Over: 24 * time.Hour, Total: "130"}},
		Client: "agent", Requester: "developer", Step: 2, CurrentStep: 2, Steps: 2, StepName: "team", Quorum: 2,
		For: []string{"reviewer", "manager"}, ApprovedBy: []string{"developer"},
		Deadline: time.Date(2030, 1, 2, 15, 4, 0, 0, time.FixedZone("", 3*3600)),
	}
}

// marked shows a message's styles as Markdown would.
func marked(m Message) string {
	var b strings.Builder
	for _, s := range m.Text {
		mark := map[Style]string{Strong: "*", Value: "'", Block: "'''"}[s.Style]
		b.WriteString(mark + s.Text + mark)
	}
	return b.String()
}

func TestCardReadsInOrder(t *testing.T) {
	t.Parallel()
	const want = `*Push *'main\nForce: no'*?*

Force: 'true'
Total cost_usd over 24h, with this request: '130'

Command:
'''git push
ls \u202Etxt'''

Requested by developer through 'agent'
Step 2 of 2: team
For: reviewer, manager
Approvals needed: 2
Approved so far: developer
Answer by 2030-01-02 15:04 UTC+03:00`
	if got := marked(layOut(sample(), telegram).message(0, true)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestClosedCardSaysWhy(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*approval.Card){
		"*✅ Approved by developer*": func(c *approval.Card) { c.Outcome = client.Confirmed },
		"*❌ Denied by manager*\nNote: 'not @today'": func(c *approval.Card) {
			c.Outcome, c.DeniedBy, c.Note = client.Declined, "manager", "not @today"
		},
		"*❌ Declined: the wrong account answered*": func(c *approval.Card) { c.Outcome, c.Reason = client.Declined, client.WrongAccount },
		"*⌛ Expired: it was not approved in time*": func(c *approval.Card) { c.Outcome, c.Reason = client.Expired, client.Unanswered },
		"*⏳ Waiting for others (step 2 of 2)*":     func(*approval.Card) {},
		"*⏳ Ждём остальных (шаг 2 из 2)*":          func(c *approval.Card) { c.Languages = []string{"de", "ru-RU", "en"} },
		"*This card no longer takes an answer.*":   func(c *approval.Card) { c.ApprovedBy = nil },
	} {
		card := sample()
		card.Answerable = false
		change(&card)
		if m := layOut(card, telegram).message(0, true); !strings.HasSuffix(marked(m), want) || m.Buttons != nil {
			t.Errorf("want %s and no buttons, got %v under\n%s", want, m.Buttons, marked(m))
		}
	}
}

// awkward draws text of up to most repeats of pieces that have broken cards elsewhere.
func awkward(most int) *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"a", "я", " ", "\n", "🚀", "👩\u200D💻", "\u202E", "\x00", "&<", "`_[", "{}"})
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "pieces"), ""), rapid.IntRange(1, most).Draw(t, "times"))
	})
}

func awkwardCard(t *rapid.T) approval.Card {
	c, name := sample(), awkward(100)
	c.Languages = []string{rapid.SampledFrom([]string{"en", "ru"}).Draw(t, "language")}
	c.Client, c.Requester, c.StepName = name.Draw(t, "client"), name.Draw(t, "requester"), name.Draw(t, "step")
	c.For, c.ApprovedBy = rapid.SliceOfN(name, 0, 5).Draw(t, "for"), rapid.SliceOfN(name, 0, 5).Draw(t, "approvers")
	c.Question.Spans[1].Text, c.Question.Fields, c.Sums = awkward(1000).Draw(t, "subject"), nil, nil
	for range rapid.IntRange(0, 120).Draw(t, "fields") {
		c.Question.Fields = append(c.Question.Fields, policy.Field{Label: "Slot", Text: "x"})
	}
	for _, s := range rapid.SliceOfN(awkward(2000), 0, 3).Draw(t, "blocks") {
		c.Question.Fields = append(c.Question.Fields, policy.Field{Label: "Text", Text: s, Block: true})
	}
	return c
}

func wantFits(t *rapid.T, m Message, limits Limits) {
	size := 0
	for _, s := range m.Text {
		if size += s.Size(); s.Text == "" {
			t.Fatal("an empty span")
		}
	}
	if size > limits.Size || len(m.Text) > limits.Spans {
		t.Fatalf("%d units in %d spans, over %v", size, len(m.Text), limits)
	}
	for _, b := range slices.Concat(m.Buttons...) {
		if len(b.Data) > 64 {
			t.Fatalf("the data of %q is too long", b.Label)
		}
	}
}

func TestEveryValueIsShownWholeBeforeTheButtons(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		card := awkwardCard(t)
		limits := rapid.SampledFrom([]Limits{telegram, {Size: 2000, Spans: 50}}).Draw(t, "limits")
		l := layOut(card, limits)
		shown := map[Style]string{}
		for i := range l.parts {
			m := l.message(i, i == len(l.parts)-1)
			wantFits(t, m, limits)
			if (m.Buttons != nil) != (i == len(l.parts)-1) || i < len(l.parts)-1 && l.message(i, true).Buttons != nil {
				t.Fatalf("part %d of %d has the wrong buttons", i+1, len(l.parts))
			}
			for _, s := range m.Text {
				shown[s.Style] += s.Text
			}
		}
		want := map[bool]string{false: visible.String(strings.ReplaceAll(card.Question.Spans[1].Text, "\n", `\n`))}
		for _, f := range card.Question.Fields {
			want[f.Block] += visible.String(f.Text)
		}
		if !strings.HasPrefix(shown[Value], want[false]) || shown[Block] != want[true] {
			t.Fatal("the parts do not add up to the values")
		}
		if !strings.Contains(shown[Plain], "2030-01-02 15:04") {
			t.Fatal("long names pushed the deadline out")
		}
	})
}

func TestStatusAlwaysFitsAndMovesNoBreak(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		card := awkwardCard(t)
		open := layOut(card, telegram)
		card.Answerable, card.Outcome = false, client.Declined
		card.DeniedBy, card.Note = awkward(100).Draw(t, "denier"), awkward(1000).Draw(t, "note")
		closed := layOut(card, telegram)
		if closed.fingerprint() != open.fingerprint() {
			t.Fatal("closing the card changed its parts")
		}
		for i := range closed.parts {
			m := closed.message(i, true)
			if wantFits(t, m, telegram); !strings.Contains(marked(m), "❌") {
				t.Fatal("no status")
			}
		}
	})
}

func TestPendingListFitsAndOffersNoApproval(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m := pendingList(&russian, slices.Repeat([]approval.Card{awkwardCard(t)}, rapid.IntRange(1, 30).Draw(t, "cards")), telegram)
		wantFits(t, m, telegram)
		buttons := slices.Concat(m.Buttons...)
		if len(buttons) == 0 || slices.ContainsFunc(buttons, func(b Button) bool { return !strings.HasPrefix(b.Data, showButton) }) {
			t.Fatalf("buttons: %v", buttons)
		}
	})
}

func TestOfferIsWholeOrNamedByItsLabels(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		card, scope := awkwardCard(t), awkward(1000).Draw(t, "scope")
		limits := rapid.SampledFrom([]Limits{telegram, {Size: 2000, Spans: 50}}).Draw(t, "limits")
		before := layOut(card, limits)
		card.Escalated = true
		card.Offer = &approval.GrantOffer{For: time.Hour, Scope: []policy.Field{{Label: "remote", Text: "origin"}, {Label: "branch", Text: scope}}}
		l := layOut(card, limits)
		m := l.message(len(l.parts)-1, true)
		wantFits(t, m, limits)
		got := text(m.Text).String()
		if !strings.Contains(got, "remote: origin\nbranch: "+value(scope).String()+"\n") && !strings.Contains(got, ": remote, branch.") {
			t.Fatalf("the scope is missing or cut:\n%s", got)
		}
		if len(m.Buttons) != 3 || !strings.Contains(got, "⏫") || l.fingerprint() != before.fingerprint() {
			t.Fatalf("lost a button or the escalation, or moved a break: %v under\n%s", m.Buttons, got)
		}
	})
}

func TestOfferThatCannotBeStatedIsNotMade(t *testing.T) {
	t.Parallel()
	card := sample()
	card.Offer = &approval.GrantOffer{For: time.Hour, Scope: slices.Repeat([]policy.Field{{Label: strings.Repeat("x", 60), Text: "y"}}, 80)}
	if m := layOut(card, telegram).message(0, true); strings.Contains(marked(m), "Approve for") || len(m.Buttons) != 2 {
		t.Errorf("got %v under\n%s", m.Buttons, marked(m))
	}
}

func TestDurationsReadAsWords(t *testing.T) {
	t.Parallel()
	for d, want := range map[time.Duration]string{30 * time.Minute: "30 min", 24 * time.Hour: "24 h", 90 * time.Minute: "1 h 30 min", 61 * time.Second: "1 min 1 s"} {
		if got := english.span(d).String(); got != want {
			t.Errorf("%s reads %q, want %q", d, got, want)
		}
	}
}

func TestGrantListFitsAndShowsAtLeastOne(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		card, long, limits := awkwardCard(t), awkward(300).Draw(t, "long"), Limits{Size: 2000, Spans: 50}
		scope := slices.Repeat([]policy.Field{{Label: "slot", Text: long}}, rapid.IntRange(1, 20).Draw(t, "slots"))
		grant := rules.Grant{ID: card.Token, Action: long, Client: card.Client, Requester: card.Requester, Approvers: card.For, Scope: scope}
		m := grantList(&russian, slices.Repeat([]rules.Grant{grant}, rapid.IntRange(1, 30).Draw(t, "grants")), limits)
		if wantFits(t, m, limits); len(m.Buttons) == 0 {
			t.Fatal("nothing can be revoked")
		}
	})
}

func TestEveryLanguageHasEveryPhrase(t *testing.T) {
	t.Parallel()
	model := reflect.ValueOf(english)
	for language, w := range spoken {
		for i := range model.NumField() {
			got, want := reflect.ValueOf(*w).Field(i), model.Field(i)
			if got.Len() == 0 || got.Kind() == reflect.Map && got.Len() != want.Len() ||
				strings.Count(got.String(), "{}") != strings.Count(want.String(), "{}") {
				t.Errorf("%s: %s is missing, or has other places than in English", language, model.Type().Field(i).Name)
			}
		}
	}
}
