package policy

import (
	"slices"
	"strconv"
	"strings"
)

// chatChannels lists the messengers that a policy can name, in the default order of an action's
// channels. The list is part of the file format, which the audit log's readers also parse, so it lives
// here and not with each channel's code. Never remove an entry: the policies in old logs still use it.
var chatChannels = []chatChannel{{
	name:    "telegram",
	account: idFormat{isPositiveNumber, "the account's numeric id, or leave it out and run `assent enroll`"},
	group:   idFormat{isNumber, "the chat's numeric id, such as -1001234567890"},
}, {
	name:    "slack",
	account: idFormat{isCapitalsAndDigits, "the member id, such as U012AB3CD"},
	group:   idFormat{isCapitalsAndDigits, "the channel's id, such as C012AB3CD"},
}, {
	name:    "teams",
	account: idFormat{IsGUID, "the user's object id in Microsoft Entra, in lower case, or leave it out and run `assent enroll`"},
	group:   idFormat{isTeamsThread, "the channel's id, such as 19:0a1b2c3d@thread.tacv2, with : and @ for a link's %3A and %40"},
}}

type chatChannel struct {
	name           string // its key under a person and under `post_to`, and its entry in `channels`
	account, group idFormat
}

// An idFormat accepts an id only in the spelling that its channel reports, so that ids compare as text.
type idFormat struct {
	valid func(id string) bool
	hint  string // follows "write" in the error for an invalid id
}

func isNumber(text string) bool {
	id, err := strconv.ParseInt(text, 10, 64)
	return err == nil && id != 0 && strconv.FormatInt(id, 10) == text
}

func isPositiveNumber(text string) bool { return isNumber(text) && text[0] != '-' }

func isCapitalsAndDigits(text string) bool {
	return strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// IsGUID reports whether text is a GUID in lower case, which is how Microsoft spells its ids.
func IsGUID(text string) bool {
	shape := strings.Map(func(r rune) rune {
		if strings.ContainsRune("123456789abcdef", r) {
			return '0'
		}
		return r
	}, text)
	return shape == "00000000-0000-0000-0000-000000000000"
}

func isTeamsThread(text string) bool {
	return strings.HasPrefix(text, "19:") && strings.Contains(text, "@thread.") && !strings.ContainsAny(text, " %/;?")
}

// ChatChannels returns the names of the messengers that a policy can use, in their default order.
// The caller may modify the result.
func ChatChannels() (names []string) {
	for _, chat := range chatChannels {
		names = append(names, chat.name)
	}
	return slices.Clip(names)
}

func (r *reader) channels(n *node) []string {
	channels := nonEmptyList(r, n, r.channel)
	if slices.Contains(channels, "email") { // an e-mail only links to the web inbox
		channels = append(channels, "web")
	}
	return distinct(channels)
}

func (r *reader) channel(n *node) string {
	return r.oneOf(n, "channel", append(ChatChannels(), "web", "email")...)
}

// passkey leaves the action as it is if n is nil.
func (r *reader) passkey(n *node, a *Action) {
	if n == nil {
		return
	}
	a.requiresPasskey = r.oneOf(n, "passkey setting", "optional", "required") == "required"
	if a.requiresPasskey && !slices.Contains(a.channels, "web") {
		r.fault(n, "a passkey signs only in a browser, and `web` is not among the channels; add `channels: [web]`")
	}
}
