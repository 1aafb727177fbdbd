package telegramsim

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxText     = 4096 // UTF-16 units
	maxToast    = 200  // likewise
	maxData     = 64   // bytes
	maxEntities = 100  // Telegram drops the rest in silence
	blank       = " \t\r\n"
)

// A Message is a snapshot of one message in a chat.
type Message struct {
	ID       int        `json:"id"`
	FromBot  bool       `json:"from_bot"`
	Text     string     `json:"text"`
	Entities []Entity   `json:"entities,omitempty"`
	Buttons  [][]Button `json:"buttons,omitempty"`
	// WantsReply reports that the phone opens its reply box for this message.
	WantsReply bool      `json:"wants_reply,omitempty"`
	ReplyTo    int       `json:"reply_to,omitempty"`
	Forwarded  bool      `json:"forwarded,omitempty"`
	Previews   bool      `json:"previews,omitempty"` // link previews were left on
	Edits      int       `json:"edits,omitempty"`
	At         time.Time `json:"at"`

	from wireUser // unless FromBot
}

// An Entity styles a range of the text, counted in UTF-16 units.
type Entity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
	// UnixTime and Format are those of a date_time entity.
	UnixTime int64  `json:"unix_time,omitempty"`
	Format   string `json:"date_time_format,omitempty"`
}

// A Button sends its Data to the bot when tapped.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// Labels lists the buttons, row by row.
func (m Message) Labels() []string {
	var labels []string
	for _, b := range slices.Concat(m.Buttons...) {
		labels = append(labels, b.Label)
	}
	return labels
}

// Button finds the button with this label. Failing that it takes the first whose label ends with
// it, so that "Deny" finds "❌ Deny".
func (m Message) Button(label string) (Button, bool) {
	buttons := slices.Concat(m.Buttons...)
	i := slices.IndexFunc(buttons, func(b Button) bool { return b.Label == label })
	if i < 0 {
		i = slices.IndexFunc(buttons, func(b Button) bool { return strings.HasSuffix(b.Label, " "+label) })
	}
	if i < 0 {
		return Button{}, false
	}
	return buttons[i], true
}

// Styled returns the pieces of text that have an entity of this type, such as "code" or "pre".
func (m Message) Styled(kind string) []string {
	var pieces []string
	text := encode(m.Text)
	for _, e := range m.Entities {
		if e.Type == kind {
			pieces = append(pieces, string(utf16.Decode(text[e.Offset:e.Offset+e.Length])))
		}
	}
	return pieces
}

var live = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[a-z]+://\S+|\B@\w{4,}|\B/[A-Za-z]\w*`) })

// Live returns the URLs, @mentions and /commands that a phone would make tappable: those outside
// code and pre entities.
func (m Message) Live() []string {
	text := encode(m.Text)
	for _, e := range m.Entities {
		if e.Type == "code" || e.Type == "pre" {
			copy(text[e.Offset:], slices.Repeat([]uint16{' '}, e.Length))
		}
	}
	return live().FindAllString(string(utf16.Decode(text)), -1)
}

func encode(s string) []uint16 { return utf16.Encode([]rune(s)) }

// readContent checks what sendMessage and editMessageText have in common.
func readContent(p params) (Message, *refusal) {
	m := Message{FromBot: true, Text: p["text"]}
	var previews struct {
		Disabled bool `json:"is_disabled"`
	}
	if r := p.decode(map[string]any{"entities": &m.Entities, "link_preview_options": &previews}); r != nil {
		return m, r
	}
	m.Previews = !previews.Disabled
	if p["parse_mode"] != "" {
		return m, badRequest("parse_mode is not simulated: send entities")
	}
	if r := m.checkText(); r != nil {
		return m, r
	}
	m.trim()
	return m, m.readMarkup(p)
}

var dateTimeFormat = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(r|w?[dD]?[tT]?)$`) })

func (m *Message) checkText() *refusal {
	text := encode(m.Text)
	switch {
	case !utf8.ValidString(m.Text):
		return badRequest("strings must be encoded in UTF-8")
	case strings.Trim(m.Text, blank) == "":
		return badRequest("message text is empty")
	case len(text) > maxText:
		return badRequest("message is too long")
	}
	inPair := func(i int) bool { return i < len(text) && 0xDC00 <= text[i] && text[i] <= 0xDFFF }
	for _, e := range m.Entities {
		switch {
		case !slices.Contains([]string{"bold", "italic", "underline", "strikethrough", "code", "pre", "blockquote", "date_time"}, e.Type):
			return badRequest("can't parse MessageEntity: unsupported type")
		case e.Type == "date_time" && (e.UnixTime <= 0 || !dateTimeFormat().MatchString(e.Format)):
			return badRequest("can't parse MessageEntity: invalid date or format")
		case e.Offset < 0 || e.Length <= 0 || e.Length > len(text)-e.Offset:
			return badRequest("entity ends after the end of the text")
		case inPair(e.Offset) || inPair(e.Offset+e.Length):
			return badRequest("entity begins or ends in a middle of a UTF-16 symbol")
		}
	}
	return nil
}

// trim drops the blanks around the text and the entities past the limit, as Telegram does.
func (m *Message) trim() {
	lead := len(m.Text) - len(strings.TrimLeft(m.Text, blank))
	m.Text = strings.Trim(m.Text, blank)
	size := len(encode(m.Text))
	var kept []Entity
	for _, e := range m.Entities[:min(len(m.Entities), maxEntities)] {
		if from, to := max(e.Offset-lead, 0), min(e.Offset+e.Length-lead, size); from < to {
			e.Offset, e.Length = from, to-from
			kept = append(kept, e)
		}
	}
	m.Entities = kept
}

func (m *Message) readMarkup(p params) *refusal {
	var k markup
	if r := p.decode(map[string]any{"reply_markup": &k}); r != nil {
		return r
	}
	for _, b := range slices.Concat(k.Keyboard...) {
		if b.Label == "" {
			return badRequest("can't parse inline keyboard button: text is empty")
		}
		if b.Data == "" || len(b.Data) > maxData {
			return badRequest("BUTTON_DATA_INVALID")
		}
	}
	m.Buttons, m.WantsReply = k.Keyboard, k.ForceReply
	return nil
}

func (m Message) looksLike(o Message) bool {
	return m.Text == o.Text && slices.Equal(m.Entities, o.Entities) && slices.EqualFunc(m.Buttons, o.Buttons, slices.Equal)
}
