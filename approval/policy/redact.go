package policy

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// withheldText replaces a text in which the webhooks' URLs cannot be located reliably.
const withheldText = "# This policy cannot be read, so its text is withheld: it may hold secrets.\n"

// Redact returns a policy's text with each webhook's `url` cut down to its scheme and host. So is a
// URL in a comment, if it repeats one of those or follows `url:`. Every other byte is kept, so the
// result parses to the same policy but for those URLs, and redacting it again changes nothing.
//
// In a text that [Parse] refuses a URL could be anywhere, so the result is then only a comment that says so.
func Redact(text []byte) []byte {
	return rewrite(text, func(root *node, _ *Policy) (map[*token.Token]string, func(string) string) {
		urls, origins := webhookURLs(root), map[*token.Token]string{}
		for t, address := range urls {
			origins[t] = origin(address)
		}
		return origins, newCommentMask(urls).mask
	})
}

// redactedAccount stands in the place of an account's id, and gives its person no account.
const redactedAccount = "redacted"

// RedactPerson is [Redact] for the ids and the address that a policy gives a person. It also takes those, and the
// further ids, out of comments.
func RedactPerson(text []byte, person string, further []string) []byte {
	return rewrite(text, func(root *node, p *Policy) (map[*token.Token]string, func(string) string) {
		values, ids := map[*token.Token]string{}, slices.Clone(further)
		pinned, found := p.Person(person)
		for _, a := range pinned.Accounts {
			ids = append(ids, a.ID)
		}
		var walk func(n *node)
		walk = func(n *node) { // an address may also be their name, or their name on a git server
			if n.shape == scalar && slices.ContainsFunc(ids, func(id string) bool { return strings.EqualFold(id, n.text) }) {
				values[n.token] = redactedAccount
			}
			for _, child := range n.children {
				walk(child)
			}
		}
		if found {
			walk(root.child("people").child(person))
		}
		return values, func(comment string) string { return RedactWords(comment, ids) }
	})
}

// RedactWords replaces each of some ids where it stands as a word of its own, in any letter case.
func RedactWords(text string, ids []string) string {
	for _, id := range ids {
		text = regexp.MustCompile(`(?i)\b`+regexp.QuoteMeta(id)+`\b`).ReplaceAllLiteralString(text, redactedAccount)
	}
	return text
}

func (n *node) child(key string) *node {
	return n.children[slices.IndexFunc(n.children, func(c *node) bool { return c.key == key })]
}

// rewrite replaces the values that choose names, passes each comment in order through its mask, and keeps every other byte.
func rewrite(text []byte, choose func(root *node, p *Policy) (values map[*token.Token]string, mask func(comment string) string)) []byte {
	r := newReader()
	root := r.document(text)
	if root != nil {
		r.sections(root)
	}
	spans, found := locate(text, r.tokens)
	if r.failed() || !found {
		return []byte(withheldText)
	}
	var rewritten []byte
	values, mask := choose(root, r.policy)
	done := 0
	for i, t := range r.tokens {
		at := spans[i]
		value, chosen := values[t]
		switch {
		case t.Type == token.CommentType:
			rewritten = append(append(rewritten, text[done:at.start]...), mask(string(text[at.start:at.end]))...)
		case chosen:
			rewritten = append(append(rewritten, text[done:at.start]...), quotedLike(t, value)...)
		default:
			continue
		}
		done = at.end
	}
	return append(rewritten, text[done:]...)
}

// webhookURLs finds the value of each `url` under `webhooks`, by the token that writes it.
func webhookURLs(root *node) map[*token.Token]string {
	urls := map[*token.Token]string{}
	var walk func(n *node)
	walk = func(n *node) {
		if n.key == "url" && n.shape == scalar && !blank(n.text) {
			urls[n.token] = n.text
		}
		for _, child := range n.written() {
			walk(child)
		}
	}
	for _, section := range root.written() {
		if section.key == "webhooks" {
			walk(section)
		}
	}
	return urls
}

var plainHost = onFirstUse(`^([\pL\pN._-]+|\[[0-9A-Fa-f:.]+\])(:\d+)?$`)

// origin returns a URL's scheme and host, in characters that need no escape in YAML.
func origin(address string) string {
	u, ok := webAddress(address)
	if !ok || !plainHost().MatchString(u.Host) {
		return "https://redacted.invalid"
	}
	return u.Scheme + "://" + u.Host
}

func quotedLike(t *token.Token, text string) string {
	switch t.Type {
	case token.DoubleQuoteType:
		return `"` + text + `"`
	case token.SingleQuoteType:
		return "'" + text + "'"
	}
	return text
}

// A commentMask redacts a file's comments, which it must be given in order.
type commentMask struct {
	repeats *strings.Replacer
	waiting bool // the last comment ended before the value of its `url:`
}

var (
	commentedURL = onFirstUse(`(\burl["']?[ \t]*:[ \t]*(?:&\S+[ \t]+)?["']?)(\S*[:/@?]\S*[^\s"',}\]])`)
	urlOnNext    = onFirstUse(`\burl["']?[ \t]*:[ \t]*(&\S+[ \t]*)?([|>][-+\d]*)?$`)
	firstURL     = onFirstUse(`^(#[#\s]*["']?)(\S*[:/@?]\S*[^\s"',}\]])`)
)

func newCommentMask(urls map[*token.Token]string) *commentMask {
	var addresses, pairs []string
	for _, address := range urls {
		if u, ok := webAddress(address); ok && *u != (url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/"}) {
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, func(a, b string) int { return len(b) - len(a) }) // one may begin with another
	for _, address := range addresses {
		pairs = append(pairs, address, origin(address))
	}
	return &commentMask{repeats: strings.NewReplacer(pairs...)}
}

func (m *commentMask) mask(comment string) string {
	comment = m.repeats.Replace(comment)
	if at := firstURL().FindStringSubmatch(comment); m.waiting && at != nil {
		comment = at[1] + origin(at[2]) + comment[len(at[0]):]
	}
	m.waiting = urlOnNext().MatchString(comment)
	return commentedURL().ReplaceAllStringFunc(comment, func(found string) string {
		at := commentedURL().FindStringSubmatch(found)
		return at[1] + origin(at[2])
	})
}

// A byteRange is a range of bytes in the file as it was saved.
type byteRange struct{ start, end int }

// locate finds each token in the text, without the space around it. The lexer's own offsets are no
// use for this: they drift, and it never saw the byte order mark or the carriage returns.
func locate(text []byte, tokens token.Tokens) (spans []byteRange, found bool) {
	const space = " \t\r\n"
	rest := bytes.TrimPrefix(text, []byte("\uFEFF"))
	for _, t := range tokens {
		rest = bytes.TrimLeft(rest, space)
		start := len(text) - len(rest)
		if t.Type == token.DoubleQuoteType { // its Origin leaves out parts of escapes
			quoted := doubleQuoted().Find(rest)
			if quoted == nil {
				return nil, false
			}
			rest = rest[len(quoted):]
		} else {
			for _, c := range []byte(t.Origin) {
				if strings.IndexByte(space, c) >= 0 {
					continue
				}
				if rest, found = bytes.CutPrefix(bytes.TrimLeft(rest, space), []byte{c}); !found {
					return nil, false
				}
			}
		}
		spans = append(spans, byteRange{start, len(text) - len(rest)})
	}
	return spans, len(bytes.TrimLeft(rest, space)) == 0
}

// doubleQuoted reads escapes as the lexer does, which takes any character for a hex digit.
var doubleQuoted = onFirstUse(`(?s)^"(?:[^"\\]|\\x..|\\u.{4}|\\U.{8}|\\.)*"`)
