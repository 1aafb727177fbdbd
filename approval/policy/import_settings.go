package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// A veriqaSetting is a value in veriqa.json. As in .NET, keys match in any letter case and a scalar is its text, quoted or
// not. Each records whether it was imported, so that the rest can be reported.
type veriqaSetting struct {
	key, path string
	text      string
	children  []*veriqaSetting
	taken     bool
}

func readSettings(text []byte) (*veriqaSetting, error) {
	switch {
	case len(text) > MaxRulesBytes:
		return nil, fmt.Errorf("the file is larger than %d KiB; check that it is veriqa.json", MaxRulesBytes>>10)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("the file is not UTF-8 text; save it as UTF-8")
	}
	// The added line end closes a comment on the last line.
	value, err := hujson.Parse(slices.Concat(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\n")))
	if err != nil {
		return nil, fmt.Errorf("the file is not valid JSON: %w", err)
	}
	root := &veriqaSetting{}
	return root, root.fill(value, 0)
}

func (s *veriqaSetting) fill(value hujson.Value, depth int) error {
	if depth > maxDepth || len(s.key) > maxKeyBytes {
		return fmt.Errorf("%s is nested more than %d deep or has too long a key; remove it", quote(s.path), maxDepth)
	}
	var values []hujson.Value
	switch v := value.Value.(type) {
	case hujson.Literal:
		if v.Kind() != 'n' {
			s.text = v.String()
		}
	case *hujson.Array:
		for i, element := range v.Elements {
			s.children = append(s.children, &veriqaSetting{path: fmt.Sprintf("%s[%d]", s.path, i)})
			values = append(values, element)
		}
	case *hujson.Object:
		seen := map[string]bool{}
		for _, member := range v.Members {
			key := member.Name.Value.(hujson.Literal).String() // hujson admits no other kind of name
			path := strings.TrimPrefix(s.path+"."+key, ".")
			if seen[strings.ToLower(key)] {
				return fmt.Errorf("%q is set twice; keep one", path)
			}
			seen[strings.ToLower(key)] = true
			s.children = append(s.children, &veriqaSetting{key: key, path: path})
			values = append(values, member.Value)
		}
	}
	for i, child := range s.children {
		if err := child.fill(values[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}

// take returns the setting under a key, or an empty one.
func (s *veriqaSetting) take(key string) *veriqaSetting {
	for _, child := range s.children {
		if strings.EqualFold(child.key, key) {
			child.taken = true
			return child
		}
	}
	return &veriqaSetting{}
}

func (s *veriqaSetting) takeAll() []*veriqaSetting {
	for _, child := range s.children {
		child.taken = true
	}
	return s.children
}

// drop keeps a setting that was reported as a whole from being reported again in parts.
func (s *veriqaSetting) drop() { s.children = nil }

// untaken returns the paths of the outermost settings that nothing took.
func (s *veriqaSetting) untaken() []string {
	var paths []string
	for _, child := range s.children {
		if child.taken {
			paths = append(paths, child.untaken()...)
		} else {
			paths = append(paths, child.path)
		}
	}
	return paths
}
