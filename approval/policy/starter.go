package policy

import (
	"bytes"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

//go:embed starter.yaml
var starter string

// releasedStarter is what the first release wrote, and many a data folder still has.
//
//go:embed starter_released.yaml
var releasedStarter string

const inboxChannels = `    # An agent that can drive your browser, or read its cookies, can approve its own request in the
    # web inbox until you have a passkey. Make one when you sign in, or add a messenger and take web out.
    channels: [telegram, web]
`

// releasedInboxChannels goes with releasedStarter.
const releasedInboxChannels = `    # An agent that can drive your browser, or read its cookies, can approve its own request in the
    # web inbox. A messenger on a separate device is out of its reach: once you have one, take web out.
    channels: [telegram, web]
`

// Starter returns a commented policy for one person, who has no account yet and approves their own
// agent's actions through the client `cli`. It parses, with no notices, if person is a valid id.
func Starter(person string) []byte {
	return fillStarter(starter, person, "")
}

// InboxStarter is [Starter] for a host with no messenger: its actions can be answered on the web too.
func InboxStarter(person string) []byte {
	return fillStarter(starter, person, inboxChannels)
}

// IsStarter reports whether text is a starter for person, unedited, from this release or an earlier one.
func IsStarter(text []byte, person string) bool {
	return slices.ContainsFunc([][]byte{
		Starter(person), InboxStarter(person), fillStarter(releasedStarter, person, ""), fillStarter(releasedStarter, person, releasedInboxChannels),
	}, func(form []byte) bool { return bytes.Equal(text, form) })
}

func fillStarter(form, person, channels string) []byte {
	return []byte(strings.NewReplacer("$PERSON", yamlText(person), "$CHANNELS\n", channels).Replace(form))
}

// yamlText writes text so that Parse reads it back unchanged, wherever it stands.
func yamlText(text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	if validName(text) && unicode.In(first, unicode.Letter, unicode.Digit) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
