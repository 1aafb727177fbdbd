package rule

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"assent/gate/shell"
	"assent/internal/smallfile"
)

// maxConfig is room for a kubeconfig with some 700 clusters and their certificates.
const maxConfig = 4 << 20

// A configReader finds a tool's settings as the tool would. Once any value may differ from the one that the tool will
// see, unsure is set and stays set.
type configReader struct {
	*invocation
	unsure bool
}

// setting returns the value of any of these flags, or else of the first of these variables that is set.
func (r *configReader) setting(flagsAndVariables ...string) string {
	if w, found := r.value(slices.DeleteFunc(slices.Clone(flagsAndVariables), func(name string) bool { return !isOption(name) })...); found {
		r.unsure = r.unsure || !w.Literal
		return w.Text
	}
	for _, name := range slices.DeleteFunc(flagsAndVariables, isOption) {
		value, known := r.variable(name)
		r.unsure = r.unsure || !known || r.Command.Container != "" || slices.ContainsFunc(r.Earlier, changesEnvironment)
		if value != "" {
			return value
		}
	}
	return ""
}

// file returns a file's text, or nil if there is no such file. A relative path starts where the command runs.
func (r *configReader) file(path string) []byte {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Command.Dir, path)
	}
	writes := func(c shell.Command) bool { return mayWrite(c, path) }
	if !filepath.IsAbs(path) || r.Command.Host != "" || r.Command.Container != "" || slices.ContainsFunc(r.Earlier, writes) {
		r.unsure = true
		return nil
	}
	text, err := smallfile.ReadRegular(path, maxConfig)
	r.unsure = r.unsure || err != nil && !os.IsNotExist(err)
	return bytes.TrimPrefix(text, []byte("\uFEFF"))
}

// inHome gives a path in the home folder that the command will have.
func (r *configReader) inHome(path string) string {
	home := r.Home
	if w, found := r.assigned("HOME"); found {
		home, r.unsure = w.Text, r.unsure || !w.Literal
	}
	return filepath.Join(home, filepath.FromSlash(path))
}

// unsureAfter sets unsure if an earlier command of the call has all the words of one of these lists, such as "gcloud config set".
func (r *configReader) unsureAfter(commands ...string) {
	for _, c := range r.Earlier {
		for _, words := range commands {
			r.unsure = r.unsure || hasWords(c, words)
		}
	}
}

func hasWords(c shell.Command, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if !slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return programName(arg.Text) == word }) {
			return false
		}
	}
	return true
}

// changesEnvironment reports whether c may set variables, for later commands or the one that it wraps, that the script
// does not show.
func changesEnvironment(c shell.Command) bool {
	const programs = "source . eval unset sudo doas su runuser direnv dotenv mise op doppler infisical aws-vault assume"
	return c.Opaque != "" || len(c.Args) > 0 && slices.Contains(strings.Fields(programs), programName(c.Args[0].Text)) ||
		hasWords(c, "env -u") || hasWords(c, "env -i")
}

// mayWrite reports whether a command may write the file, or a folder that it is in.
func mayWrite(c shell.Command, file string) bool {
	file = filepath.ToSlash(file)
	return slices.ContainsFunc(c.Writes, func(written string) bool {
		return strings.HasPrefix(written, "/*") || doublestar.MatchUnvalidated(written, file) || doublestar.MatchUnvalidated(written+"/**", file)
	})
}

// iniSection returns the keys of one section. An indented key belongs to the key above it, and is left out.
func iniSection(text []byte, name string) map[string]string {
	keys, inside := map[string]string{}, false
	for line := range strings.Lines(string(text)) {
		if header, found := strings.CutPrefix(strings.TrimSpace(line), "["); found {
			header, _, _ = strings.Cut(header, "]")
			inside = strings.TrimSpace(header) == name
		} else if key, value, found := strings.Cut(line, "="); found && inside {
			keys[strings.TrimRight(key, " \t")] = strings.TrimSpace(value)
		}
	}
	return keys
}
