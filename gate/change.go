package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"assent/gate/rule"
	"assent/gate/shell"
	"assent/internal/smallfile"
)

// maxDiffed is the largest file that is read to show a change to it.
const maxDiffed = 1 << 20

// An edit is the input of a tool that changes one file, under the names that the agents' tools use.
type edit struct {
	Content    *string `json:"content"`
	OldString  *string `json:"old_string"`
	NewString  string  `json:"new_string"`
	ReplaceAll bool    `json:"replace_all"`
	Edits      []edit  `json:"edits"`
	// A patch for apply_patch is one of these.
	Command, Input, Patch, PatchText string
}

// editKeys gives the key in an [edit] for each spelling of it, in lower case.
var editKeys = map[string]string{
	"file_text": "content", "old_str": "old_string", "oldstring": "old_string",
	"new_str": "new_string", "newstring": "new_string", "replaceall": "replace_all",
}

// readEdit fails for an input that describes the change in two ways, since the tool obeys only one of them.
func readEdit(input json.RawMessage) (e edit, ok bool) {
	var given map[string]json.RawMessage
	if json.Unmarshal(input, &given) != nil {
		return e, false
	}
	fields := map[string]json.RawMessage{}
	for key, value := range given {
		key = strings.ToLower(key)
		fields[cmp.Or(editKeys[key], key)] = value
	}
	whole, list, part := fields["content"] != nil, fields["edits"] != nil, fields["old_string"] != nil || fields["new_string"] != nil
	if len(fields) < len(given) || whole && part || list && (whole || part) {
		return e, false
	}
	text, _ := json.Marshal(fields) // it was just read
	err := json.Unmarshal(text, &e)
	return e, err == nil
}

// diff shows what a tool would change in files, with secrets masked. It is empty for a call to any
// other tool, or whose input it cannot follow: that input is then shown as it is.
func (g *Gate) diff(call Call) string {
	if call.Script != "" || len(call.Writes) == 0 || rule.IsMCP(call.Tool) && !onlyEdits(call.Input) {
		return ""
	}
	e, ok := readEdit(call.Input)
	if !ok {
		return ""
	}
	if call.Tool == "apply_patch" {
		return shell.MaskText(cmp.Or(e.Command, e.Input, e.Patch, e.PatchText))
	}
	edits := e.Edits
	if e.Content != nil || e.OldString != nil {
		edits = append(edits, e)
	}
	if len(edits) == 0 || len(call.Writes) > 1 || slices.ContainsFunc(edits, func(e edit) bool { return e.Content == nil && e.OldString == nil }) {
		return ""
	}
	text, err := smallfile.ReadRegular(g.absolute(call.Dir, call.Writes[0]), maxDiffed)
	before := string(text)
	if err != nil || !utf8.Valid(text) {
		before = ""
	}
	after, applies := applyAll(edits, before)
	if !applies { // the tool will most likely fail; show what it was asked to do
		var hunks []string
		for _, e := range edits {
			hunks = append(hunks, hunksOf(*cmp.Or(e.OldString, new("")), *cmp.Or(e.Content, &e.NewString), true))
		}
		return strings.Join(hunks, "\n")
	}
	return hunksOf(before, after, !hasSecrets(call.Writes[0], before))
}

// onlyEdits reports whether a diff shows all of a tool's input. Any other field, such as a mode, may change what
// the tool does, and so may a list of paths.
func onlyEdits(input json.RawMessage) bool {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(input, &fields) // the caller has read it
	for name, value := range fields {
		if value[0] == '[' || !slices.Contains([]string{"path", "file_path", "content", "old_string", "new_string", "replace_all"}, name) {
			return false
		}
	}
	return (fields["path"] == nil || fields["file_path"] == nil) && (fields["content"] == nil || fields["old_string"] == nil)
}

func applyAll(edits []edit, text string) (string, bool) {
	for _, e := range edits {
		switch {
		case e.Content != nil:
			text = *e.Content
		case *e.OldString == "" && text != "", !strings.Contains(text, *e.OldString):
			return "", false
		case e.ReplaceAll, strings.Count(text, *e.OldString) > 1: // with several matches, the most that a tool may do
			text = strings.ReplaceAll(text, *e.OldString, e.NewString)
		default:
			text = strings.Replace(text, *e.OldString, e.NewString, 1)
		}
	}
	return text, true
}

// hunksOf leaves out unchanged lines, and removed ones too unless showOld is set: those come from the
// disk, not from the call, and the card goes to a messenger and into the log.
func hunksOf(before, after string, showOld bool) string {
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), 0) // its own edits always apply
	var out []string
	for _, hunk := range unified.Hunks {
		var removed, added []string
		for _, line := range hunk.Lines {
			if text := strings.TrimSuffix(line.Content, "\n"); line.Kind == udiff.Delete {
				removed = append(removed, text)
			} else if line.Kind == udiff.Insert {
				added = append(added, text)
			}
		}
		if !showOld {
			removed = slices.Repeat([]string{"***"}, len(removed))
		}
		out = slices.Concat(out, []string{fmt.Sprintf("@@ line %d @@", hunk.FromLine)}, marked("-", removed), marked("+", added))
	}
	return strings.Join(out, "\n")
}

// marked masks lines as one text, since a secret can span several.
func marked(sign string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return strings.Split(sign+strings.ReplaceAll(shell.MaskText(strings.Join(lines, "\n")), "\n", "\n"+sign), "\n")
}

// hasSecrets reports whether a file looks like a store of secrets, of which masking might miss some.
func hasSecrets(path, text string) bool {
	name := strings.ToLower(filepath.ToSlash(path))
	telling := func(word string) bool { return strings.Contains(name, word) }
	return slices.ContainsFunc([]string{".env", "secret", "credential", "token", "passw", "pgpass", "netrc", ".pem", ".key", "keys.json", "login.json", "/id_"}, telling) ||
		shell.MaskText(text) != text
}

func (g *Gate) changedFiles(call Call) string {
	files := g.allAbsolute(call.Dir, call.Writes)
	for i, file := range files {
		files[i] = g.shortPath(file)
	}
	return strings.Join(files, "\n")
}

// shortPath writes the home folder as ~.
func (g *Gate) shortPath(path string) string {
	if rest, inside := below(g.cfg.Home, path); inside {
		return "~/" + rest
	}
	return path
}
