package edit

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/unicode/norm"
)

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// A span is a range of bytes in a text.
type span struct{ start, end int }

// A node is a YAML value, with its place in the text.
type node struct {
	span     // from its key or its dash, if it has one
	shape    shape
	key      string // "" for an item of a list
	text     string // a scalar's value
	source   string // a scalar or an alias, as written
	children []*node

	// flow is set for a list or a mapping in brackets, whose last mark before the closing one ends at tail.
	flow bool
	tail int
	// shared is set for an anchor, an alias and a mapping with `<<`, which cannot be changed in one place alone.
	shared bool
}

// name is what a parent knows the node by.
func (n *node) name() string {
	if n.key != "" {
		return n.key
	}
	return n.text
}

// find follows a path of keys, or of a list's values. It returns nil if that leads nowhere.
func (n *node) find(path ...string) *node {
	if n == nil || len(path) == 0 {
		return n
	}
	i := slices.IndexFunc(n.children, func(child *node) bool { return child.name() == path[0] })
	if i < 0 {
		return nil
	}
	return n.children[i].find(path[1:]...)
}

// String writes the node on one line, with its key. A list or mapping with nothing in it reads as an empty value does.
func (n *node) String() string {
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		parts[i] = child.String()
	}
	value := n.source
	switch {
	case n.shape == list && len(parts) > 0:
		value = "[" + strings.Join(parts, ", ") + "]"
	case n.shape != scalar:
		value = "{" + strings.Join(parts, ", ") + "}"
	}
	if n.key == "" {
		return value
	}
	return quoted(n.key) + ": " + value
}

// parse reads YAML that may have a byte order mark, and any line ends.
func parse(text string) (*node, error) {
	tokens := lexer.Tokenize(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF")))
	b := builder{text, locate(text, tokens)}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, err
	}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			return b.build(doc.Body), nil
		}
	}
	return nil, errors.New("there is no YAML in it")
}

// locate searches the text for each token in turn, since the lexer's own positions are in a text with other line ends.
func locate(text string, tokens token.Tokens) map[*token.Token]span {
	spans, at := make(map[*token.Token]span, len(tokens)), 0
	for _, t := range tokens {
		words := strings.Fields(t.Origin)
		if t.Type == token.DoubleQuoteType { // its Origin lacks the digits of an escape
			words = []string{doubleQuoted.FindString(text[at:])}
		}
		start := at
		for i, word := range words {
			at += max(strings.Index(text[at:], word), 0)
			if i == 0 {
				start = at
			}
			at = min(at+len(word), len(text))
		}
		spans[t] = span{start, at}
	}
	return spans
}

type builder struct {
	text  string
	spans map[*token.Token]span
}

func (b builder) build(source ast.Node) *node {
	n := &node{span: b.spans[source.GetToken()]}
	switch source := source.(type) {
	case *ast.AnchorNode:
		start := n.start
		n = b.build(source.Value)
		n.start, n.shared = start, true
	case *ast.AliasNode:
		n.shape, n.shared, n.end = scalar, true, b.spans[source.Value.GetToken()].end
		n.source = b.text[n.start:n.end]
	case *ast.MappingNode:
		n.shape = mapping
		for _, pair := range source.Values {
			key, value := b.build(pair.Key), b.build(pair.Value)
			value.key, value.start, value.end = key.text, key.start, max(value.end, key.end, b.spans[pair.Start].end)
			n.shared = n.shared || pair.Key.IsMergeKey()
			n.children = append(n.children, value)
		}
		b.enclose(n, source.IsFlowStyle, source.End)
	case *ast.SequenceNode:
		n.shape = list
		for i, value := range source.Values {
			item := b.build(value)
			if !source.IsFlowStyle {
				item.start = b.spans[source.Entries[i].Start].start
			}
			n.children = append(n.children, item)
		}
		b.enclose(n, source.IsFlowStyle, source.End)
	case *ast.LiteralNode:
		n.shape, n.text, n.end = scalar, source.Value.Value, max(n.end, b.spans[source.Value.GetToken()].end)
		n.source = quoted(n.text)
	case *ast.NullNode:
	default:
		n.shape, n.text, n.source = scalar, norm.NFC.String(source.GetToken().Value), b.text[n.start:n.end]
	}
	return n
}

// enclose finds where a list or a mapping ends.
func (b builder) enclose(n *node, flow bool, bracket *token.Token) {
	if !flow || bracket == nil {
		n.start, n.end = n.children[0].start, n.children[len(n.children)-1].end
		return
	}
	last := bracket.Prev
	for last.Type == token.CommentType || last.Type == token.ImplicitNullType {
		last = last.Prev
	}
	n.flow, n.tail, n.end = true, b.spans[last].end, b.spans[bracket].end
}
