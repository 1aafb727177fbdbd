package policy

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxFileBytes = 512 << 10
	maxLines     = 10_000
	maxTokens    = 100_000
	maxAnchors   = 1000
	maxDepth     = 20
	maxKeyBytes  = 512
)

// document returns the file's tree, or nil if it is not YAML that can be read safely.
func (r *reader) document(text []byte) *node {
	source := r.source(text)
	if r.failed() {
		return nil
	}
	r.tokens = lexer.Tokenize(source)
	if r.screen(r.tokens); r.failed() {
		return nil
	}
	file, err := parser.Parse(r.tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxFault(err)
		return nil
	}
	body := r.onlyBody(file)
	if r.failed() {
		return nil
	}
	return r.tree(body)
}

// source returns the text with no byte order mark and with plain line ends.
func (r *reader) source(text []byte) string {
	if len(text) > maxFileBytes {
		r.faultAt(1, "the policy is larger than %d KiB; check that this is the right file", maxFileBytes>>10)
		return ""
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(text), "\uFEFF"))
	for i, line := range strings.Split(source, "\n") {
		content := strings.TrimLeft(line, " \t")
		switch indent := line[:len(line)-len(content)]; {
		case i >= maxLines && line != "":
			r.faultAt(i+1, "the policy is longer than %d lines; shorten it, or write each person on one line", maxLines)
			return ""
		case !utf8.ValidString(line) || hasControl(line, "\t"):
			r.faultAt(i+1, "this is not plain UTF-8 text; save the file as UTF-8, without control characters")
			return ""
		case strings.Contains(indent, "\t") && content != "" && content[0] != '#':
			r.faultAt(i+1, "YAML cannot be indented with tabs; use spaces")
		case strings.HasPrefix(content, "\u00a0") || noBreakAfterKey(content):
			r.faultAt(i+1, "YAML takes no-break spaces for text; use ordinary spaces")
		}
	}
	return source
}

func noBreakAfterKey(line string) bool {
	key, rest, _ := strings.Cut(strings.TrimPrefix(line, "- "), ":")
	return validName(key) && strings.HasPrefix(rest, "\u00a0")
}

// screen refuses what would make the parser slow, since its cost grows faster than the text,
// and tags, which would change what a value means.
func (r *reader) screen(tokens token.Tokens) {
	var nest nesting
	anchors := 0
	for i, t := range tokens {
		if t.Type == token.AnchorType {
			anchors++
		}
		switch line := t.Position.Line; {
		case i == maxTokens:
			r.faultAt(line, "the policy has more than %d keys, values and marks; make it smaller", maxTokens)
		case anchors > maxAnchors:
			r.faultAt(line, "the policy has more than %d anchors; use fewer", maxAnchors)
		case nest.after(t) > maxDepth:
			r.faultAt(line, "this is nested more than %d deep; check the brackets and the indentation", maxDepth)
		case t.NextType() == token.MappingValueType && len(t.Value) > maxKeyBytes:
			r.faultAt(line, "a key is longer than %d bytes; shorten it", maxKeyBytes)
		case t.Type == token.TagType || t.Type == token.MappingKeyType:
			r.faultAt(line, "%s is YAML notation that a policy does not use; remove it, or put the value in quotes", quote(t.Value))
		default:
			continue
		}
		return
	}
}

// nesting follows the depth of a stream of tokens.
type nesting struct {
	brackets int
	columns  []int // of the open blocks
}

func (n *nesting) after(t *token.Token) int {
	switch {
	case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
		n.brackets++
	case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
		n.brackets = max(n.brackets-1, 0)
	case t.Type == token.SequenceEntryType || n.brackets == 0 && t.NextType() == token.MappingValueType:
		outer, _ := slices.BinarySearch(n.columns, t.Position.Column)
		n.columns = append(n.columns[:outer], t.Position.Column)
	}
	return n.brackets + len(n.columns)
}

func (r *reader) syntaxFault(err error) {
	line, problem := 1, err.Error()
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line, problem = syntax.GetToken().Position.Line, syntax.GetMessage()
	}
	if strings.Contains(problem, "\t") || strings.Contains(problem, "tab character") {
		r.faultAt(line, "a tab cannot stand here; use spaces, and none at the end of the line")
		return
	}
	r.faultAt(line, "this is not valid YAML (%s); check the indentation and the brackets, "+
		"and put quotes round text that starts with { or * or holds a colon", withoutURL(strings.Join(strings.Fields(problem), " ")))
}

func (r *reader) onlyBody(file *ast.File) ast.Node {
	var body ast.Node
	for _, doc := range file.Docs {
		switch {
		case doc.Body == nil || doc.Body.Type() == ast.DirectiveType:
		case body == nil:
			body = doc.Body
		default:
			r.faultAt(lineOf(doc.Body), "a second YAML document starts here; remove the --- above it and keep one policy")
		}
	}
	if body == nil {
		r.faultAt(1, "the policy is empty; add `people`, `clients` and `actions`")
	}
	return body
}

func lineOf(n ast.Node) int {
	if t := n.GetToken(); t != nil {
		return t.Position.Line
	}
	return 1
}
