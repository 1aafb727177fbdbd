package rule

import (
	"path"
	"slices"
	"strings"

	"assent/approval/policy"
	"assent/gate/shell"
)

// StartsWith reports whether args begin with exactly these words.
func StartsWith(args []shell.Word, words []string) bool {
	return len(args) >= len(words) && slices.EqualFunc(args[:len(words)], words, func(arg shell.Word, word string) bool {
		return arg.Literal && arg.Text == word
	})
}

// MayRun reports whether args could be the command that words begin. Options may come between
// the words, an option among the words may come anywhere, and an unknown argument could be anything.
func MayRun(args []shell.Word, words []string) bool {
	if len(args) == 0 || programName(args[0].Text) != programName(words[0]) {
		return false
	}
	var subcommands []string
	for _, word := range words[1:] {
		if !isOption(word) {
			subcommands = append(subcommands, word)
		} else if !slices.ContainsFunc(args[1:], func(arg shell.Word) bool { return !arg.Literal || givesOption(arg.Text, word) }) {
			return false
		}
	}
	return mayBegin(args[1:], subcommands)
}

// programName drops what Windows and macOS find a program without: its case, and its extension.
func programName(name string) string {
	name = strings.ToLower(name)
	if ext := path.Ext(name); slices.Contains([]string{".exe", ".com", ".cmd", ".bat", ".ps1"}, ext) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

func mayBegin(args []shell.Word, subcommands []string) bool {
	afterOption := false
	for _, arg := range args {
		switch {
		case len(subcommands) == 0, !arg.Literal && !afterOption && !isOption(arg.Text):
			return true
		case arg.Text == subcommands[0]:
			subcommands = subcommands[1:]
		case !isOption(arg.Text) && !afterOption:
			return false
		}
		afterOption = isOption(arg.Text) && !strings.Contains(arg.Text, "=") // the next may be its value
	}
	return len(subcommands) == 0
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// givesOption finds --force in --force=true, and -f in -uf.
func givesOption(arg, option string) bool {
	name, _, _ := strings.Cut(arg, "=")
	short := len(option) == 2 && isOption(arg) && !strings.HasPrefix(arg, "--")
	return arg == option || name == option || short && strings.Contains(name[1:], option[1:])
}

// mayBeTool also finds mcp__shop__refund in the names that the same tool gets from a Claude Code plugin
// (mcp__plugin_NAME_shop__refund) and from Gemini CLI (mcp_shop_refund).
func mayBeTool(pattern, tool string) bool {
	rest, ok := strings.CutPrefix(pattern, "mcp__")
	if name, unplaced := strings.CutPrefix(tool, "mcp:"); ok && unplaced { // Cursor leaves out the server, so it could be any
		_, wanted, named := strings.Cut(rest, "__")
		return !named || policy.Match(wanted, name)
	}
	return policy.Match(pattern, tool) || ok && (policy.Match("mcp__plugin_*_"+rest, tool) || policy.Match("mcp_"+strings.Replace(rest, "__", "_", 1), tool))
}
