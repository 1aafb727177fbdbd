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

// The most that is read of a file.
const (
	// MaxBytes is for a policy. Escaped as JSON, it must still fit one line of an audit export.
	MaxBytes = 2 << 20
	// MaxRulesBytes is for a file of rules, which a hook reads at every call, and for Veriqa's settings.
	MaxRulesBytes = 512 << 10
)

const (
	maxAnchors  = 1000
	maxDepth    = 20
	maxKeyBytes = 512
	// maxEntries bounds one mapping, since the parser copies its entries again for each one.
	maxEntries = 20_000
)

// limits bound a kind of file. expanded is its bytes with every alias written out.
type limits struct{ bytes, lines, tokens, expanded int }

var (
	policyLimits = limits{bytes: MaxBytes, lines: 150_000, tokens: 500_000, expanded: 16 << 20}
	rulesLimits  = limits{bytes: MaxRulesBytes, lines: 10_000, tokens: 100_000, expanded: 4 << 20}
)

// document returns the file's tree, or nil if it is not YAML that can be read safely.
func (r *reader) document(text []byte) *node {
	source := r.source(text)
	if r.failed() {
		return nil
	}
	r.tokens = lexer.Tokenize(source)
	if r.checkTokens(r.tokens); r.failed() {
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
	if len(text) > r.limits.bytes {
		r.faultAt(1, "the policy is larger than %d KiB; check that this is the right file", r.limits.bytes>>10)
		return ""
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(text), "\uFEFF"))
	for i, line := range strings.Split(source, "\n") {
		content := strings.TrimLeft(line, " \t")
		switch indent := line[:len(line)-len(content)]; {
		case i >= r.limits.lines && line != "":
			r.faultAt(i+1, "the policy is longer than %d lines; shorten it, or write each person on one line", r.limits.lines)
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

// checkTokens refuses input on which the parser takes more than linear time, and YAML tags, which would change what a value
// means.
func (r *reader) checkTokens(tokens token.Tokens) {
	var nest nesting
	anchors := 0
	for i, t := range tokens {
		if t.Type == token.AnchorType {
			anchors++
		}
		depth, keys := nest.after(t)
		switch line := t.Position.Line; {
		case i == r.limits.tokens:
			r.faultAt(line, "the policy has more than %d keys, values and marks; make it smaller", r.limits.tokens)
		case anchors > maxAnchors:
			r.faultAt(line, "the policy has more than %d anchors; use fewer", maxAnchors)
		case depth > maxDepth:
			r.faultAt(line, "this is nested more than %d deep; check the brackets and the indentation", maxDepth)
		case keys > maxEntries:
			r.faultAt(line, "this section has more than %d entries; remove some", maxEntries)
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

// nesting follows the depth of a stream of tokens, and the size of the mappings that are open.
type nesting struct {
	blocks, brackets []level
}

type level struct {
	column int  // of a block
	braces bool // a mapping in brackets, not a list
	keys   int
}

// after returns the depth after a token, and how many keys the innermost mapping has so far.
func (n *nesting) after(t *token.Token) (depth, keys int) {
	switch last := len(n.brackets) - 1; {
	case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
		n.brackets = append(n.brackets, level{braces: t.Type == token.MappingStartType, keys: 1})
	case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
		n.brackets = n.brackets[:max(last, 0)]
	case t.Type == token.CollectEntryType && last >= 0 && n.brackets[last].braces:
		n.brackets[last].keys++
		keys = n.brackets[last].keys
	case t.Type == token.SequenceEntryType || last < 0 && t.NextType() == token.MappingValueType:
		outer, open := slices.BinarySearchFunc(n.blocks, t.Position.Column, func(l level, column int) int { return l.column - column })
		if open {
			keys = n.blocks[outer].keys
		}
		if t.Type != token.SequenceEntryType {
			keys++
		}
		n.blocks = append(n.blocks[:outer], level{column: t.Position.Column, keys: keys})
	}
	return len(n.brackets) + len(n.blocks), keys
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
		"and put quotes round text that starts with { or * or contains a colon", withoutURL(strings.Join(strings.Fields(problem), " ")))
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
