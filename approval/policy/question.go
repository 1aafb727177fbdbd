package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A Span is a piece of a question. Value marks text that the caller supplied, which must look different from the
// host's. Private marks host's text that reveals what was asked.
type Span struct {
	Text    string `json:"text"`
	Value   bool   `json:"value,omitempty"`
	Private bool   `json:"private,omitempty"`
}

// A Field is a value that the sentence does not show. A Block may have many lines.
type Field struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	Block bool   `json:"block,omitempty"`
}

// A Question is what an approver reads. Every value is in Spans or in Fields, whole and unescaped.
// Fields are in slot order, with blocks last. A question about a gate's findings has its own order,
// and leaves out values that say nothing, such as the name of a shell tool.
type Question struct {
	Language string  `json:"language"`
	Spans    []Span  `json:"spans"`
	Fields   []Field `json:"fields,omitempty"`
}

// String returns the sentence, without the fields.
func (q Question) String() string {
	var b strings.Builder
	for _, span := range q.Spans {
		b.WriteString(span.Text)
	}
	return b.String()
}

// FieldGroups splits the fields into paragraphs: each block alone, and each run of short values together.
func (q Question) FieldGroups() (groups [][]Field) {
	for i, f := range q.Fields {
		if i == 0 || f.Block || q.Fields[i-1].Block {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	return groups
}

// Questions has one question in each of an action's languages, in file order.
type Questions []Question

// Questions builds a request's questions, with times in zone, or in UTC if that is nil.
func (a *Action) Questions(v Values, zone *time.Location) Questions {
	zone = cmp.Or(zone, time.UTC)
	if a.hasFindings(v) {
		return a.findingQuestions(v, zone)
	}
	questions := make(Questions, len(a.wordings.names))
	for i, language := range a.wordings.names {
		questions[i] = a.question(a.wordings.values[i], v, language, zone)
	}
	return questions
}

func (a *Action) question(wordings []wording, v Values, language string, zone *time.Location) Question {
	for len(wordings) > 1 && !wordings[0].fits(v) {
		wordings = wordings[1:]
	}
	w := wordings[0]
	q := Question{Language: language, Spans: a.fillWording(w, v, language, zone)}
	for _, block := range []bool{false, true} {
		for _, s := range a.slots.values {
			if v[s.name] != "" && !w.uses(s.name) && block == (s.kind == typeText) {
				q.Fields = append(q.Fields, Field{Label: s.label, Text: s.show(v[s.name], language, zone), Block: block})
			}
		}
	}
	return q
}

func (a *Action) fillWording(w wording, v Values, language string, zone *time.Location) []Span {
	spans := slices.Clone(w)
	for i, span := range w {
		if span.Value {
			s, _ := a.slots.get(span.Text)
			spans[i].Text = s.show(v[s.name], language, zone)
		}
	}
	return spans
}

func (s *slot) show(value, language string, zone *time.Location) string {
	if s.kind == typeDatetime {
		return showTime(value, zone)
	}
	if i := matchLanguage(s.labels.names, language); i >= 0 {
		return cmp.Or(s.labels.values[i][value], value)
	}
	return value
}

// showTime gives the offset rather than the zone's abbreviation, which can be ambiguous.
func showTime(value string, zone *time.Location) string {
	t, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return value
	}
	layout := "2006-01-02 15:04"
	if t = t.In(zone); t.Second() != 0 || t.Nanosecond() != 0 {
		layout += ":05.999999999"
	}
	return strings.TrimSuffix(t.Format(layout+" UTC-07:00"), "+00:00")
}

// In returns the question in the first of the BCP 47 languages that there is one for, else the
// first question.
func (qs Questions) In(languages ...string) Question {
	if len(qs) == 0 {
		return Question{}
	}
	offered := make([]string, len(qs))
	for i, q := range qs {
		offered[i] = q.Language
	}
	for _, language := range languages {
		if i := matchLanguage(offered, language); i >= 0 {
			return qs[i]
		}
	}
	return qs[0]
}

// matchLanguage returns the index of the offered tag that is nearest to wanted, or -1. It drops
// wanted's subtags one by one, and then settles for another variety of the same language.
func matchLanguage(offered []string, wanted string) int {
	wanted = strings.ReplaceAll(strings.TrimSpace(wanted), "_", "-")
	for {
		if i := slices.IndexFunc(offered, func(tag string) bool { return strings.EqualFold(tag, wanted) }); i >= 0 {
			return i
		}
		cut := strings.LastIndexByte(wanted, '-')
		if cut < 0 {
			break
		}
		wanted = wanted[:cut]
	}
	return slices.IndexFunc(offered, func(tag string) bool {
		base, _, _ := strings.Cut(tag, "-")
		return strings.EqualFold(base, wanted)
	})
}
