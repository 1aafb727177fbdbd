package policy

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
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

// A node is a YAML value. A scalar is only ever its source text: the key it stands under decides
// what it means, so that `no` is never a boolean by accident, nor 0.1 a float.
type node struct {
	shape    shape
	line     int    // of its key, if it has one
	key      string // the key it stands under; for an item, that of its list
	text     string
	quoted   bool
	children []*node
	size     int // roughly its bytes with aliases written out

	token    *token.Token // where a scalar is written; for an alias, where its anchor is
	shadowed []*node      // the entries of a mapping that another with the same key overrides
	hasFault bool         // its YAML has a fault, so it may not be what was meant
}

// written returns every entry or item that the file gives n, whether or not it takes effect.
func (n *node) written() []*node { return slices.Concat(n.children, n.shadowed) }

// A builder turns syntax into nodes, and resolves aliases and merge keys.
type builder struct {
	*reader
	anchors  map[string]node
	tooLarge bool
}

func (r *reader) tree(body ast.Node) *node {
	b := builder{reader: r, anchors: map[string]node{}}
	root := b.build(body, "policy")
	if b.tooLarge {
		return nil
	}
	return root
}

func (b *builder) build(source ast.Node, key string) *node {
	n := &node{line: lineOf(source), key: key, size: 8}
	noFaults := b.watchFaults()
	switch source := source.(type) {
	case *ast.AnchorNode:
		n = b.build(source.Value, key)
		b.anchors[source.Name.GetToken().Value] = *n
	case *ast.AliasNode:
		b.alias(n, source.Value.GetToken().Value)
	case *ast.MappingNode:
		b.mapping(n, source.Values)
	case *ast.MappingValueNode:
		b.mapping(n, []*ast.MappingValueNode{source})
	case *ast.SequenceNode:
		n.shape = list
		for _, item := range source.Values {
			b.adopt(n, b.build(item, key))
		}
	case *ast.LiteralNode:
		n.token = source.Value.GetToken()
		b.scalar(n, source.Value.Value, true)
	case *ast.NullNode, nil:
	default:
		t := source.GetToken()
		n.token = t
		b.scalar(n, t.Value, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType)
		if !n.quoted && strings.Contains(strings.TrimSpace(t.Origin), "\t") { // the lexer drops it, and joins the words
			b.fault(n, "%s has a tab inside its text; use a space, or a comma between items", quote(n.key))
		}
	}
	n.hasFault = n.hasFault || !noFaults()
	return n
}

func (b *builder) scalar(n *node, text string, quoted bool) {
	n.shape, n.text, n.quoted = scalar, norm.NFC.String(text), quoted
	n.size += len(text)
	switch {
	case quoted:
	case strings.IndexAny(text, "“”‘’") == 0:
		b.fault(n, "%s starts with a curly quote, which YAML keeps as text; use straight quotes", quote(n.key))
	case strings.Contains(text, ": "):
		// The parser reads {name: review quorum: 2} as a long name and no quorum.
		b.fault(n, "%s runs on into what looks like another key; add the missing comma, or put the text in quotes", quote(n.key))
	}
}

func (b *builder) alias(n *node, name string) {
	target, found := b.anchors[name]
	if !found {
		b.fault(n, "%s refers to no anchor above it; if it is text or a pattern, put it in quotes", quote("*"+name))
		return
	}
	target.line, target.key = n.line, n.key
	*n = target
}

func (b *builder) mapping(n *node, pairs []*ast.MappingValueNode) {
	n.shape = mapping
	lines := map[string]int{}
	var merged []*node
	for _, pair := range pairs {
		key := b.build(pair.Key, n.key)
		value := b.build(pair.Value, key.text)
		value.line = key.line
		switch first, repeated := lines[key.text]; {
		case key.shape != scalar:
			b.fault(key, "a key must be text; put it in quotes")
		case repeated:
			b.fault(key, "%s is already set on line %d; keep one of them", quote(key.text), first)
			n.shadowed = append(n.shadowed, value)
			b.grow(n, value.size)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		default:
			lines[key.text] = key.line
			b.adopt(n, value)
		}
	}
	for _, from := range merged {
		b.merge(n, from, lines)
	}
}

// merge gives n the entries of a `<<` key that it does not have already.
func (b *builder) merge(n, from *node, lines map[string]int) {
	b.grow(n, from.size)
	if b.tooLarge {
		return
	}
	for _, entry := range b.entries(from) {
		if _, set := lines[entry.key]; set {
			n.shadowed = append(n.shadowed, entry)
			continue
		}
		lines[entry.key] = entry.line
		n.children = append(n.children, entry)
	}
	n.shadowed = append(n.shadowed, from.shadowed...)
	n.hasFault = n.hasFault || from.hasFault
}

func (b *builder) adopt(parent, child *node) {
	parent.children = append(parent.children, child)
	parent.hasFault = parent.hasFault || child.hasFault
	b.grow(parent, len(child.key)+child.size)
}

func (b *builder) grow(n *node, size int) {
	n.size = min(n.size+size, b.limits.expanded)
	if n.size == b.limits.expanded && !b.tooLarge {
		b.tooLarge = true
		b.fault(n, "aliases make the policy larger than %d MiB; repeat less", b.limits.expanded>>20)
	}
}
