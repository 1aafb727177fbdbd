package gate

import (
	"path"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate/shell"
)

// matchesCommand judges a call or one of its commands, apart from the files that it writes. Like
// matchesWrite, it is generous for a rule that holds a call, and exact for one that allows it.
func matchesCommand(rule client.Rule, call Call, root string, c shell.Command) bool {
	if len(rule.Command) > 0 { // the shell reader gives programs by their base name
		rule.Command = append([]string{path.Base(rule.Command[0])}, rule.Command[1:]...)
	}
	switch {
	case rule.Detect != "":
		return detects(rule, root, c)
	case len(rule.Command) > 0 && rule.Allow:
		return startsWith(c.Args, rule.Command)
	case len(rule.Command) > 0:
		return mayRun(c.Args, rule.Command)
	case len(rule.SlashCommands) > 0:
		return slices.ContainsFunc(rule.SlashCommands, call.starts)
	case rule.Tool != "":
		return call.Tool != "" && (policy.Match(rule.Tool, call.Tool) || !rule.Allow && mayBeTool(strings.ToLower(rule.Tool), strings.ToLower(call.Tool)))
	case rule.Path != "":
		return false
	}
	return !rule.Allow // a kind of rule from a newer host
}

func detects(rule client.Rule, root string, c shell.Command) bool {
	switch rule.Detect {
	case "git-push":
		return c.Push != nil
	case "recursive-delete":
		return c.Deletes && !throwaway(c, root, rule.ExceptPaths)
	case "opaque-command":
		return c.Opaque != ""
	case "gate-settings":
		return administers(c.Args)
	}
	return !rule.Allow
}

// matchesWrite judges one written file. It must not go through the command's arguments, which may be as many as its files.
func (g *Gate) matchesWrite(rule client.Rule, root string, d deed) bool {
	if rule.Path == "" {
		return rule.Detect == "gate-settings" && g.isSetting(d)
	}
	return g.pathMatches(rule, root, d.path) || !rule.Allow && d.takesAway() && within(d.path, g.fixedPart(rule.Path, root))
}

func startsWith(args []shell.Word, words []string) bool {
	return len(args) >= len(words) && slices.EqualFunc(args[:len(words)], words, func(arg shell.Word, word string) bool {
		return arg.Literal && arg.Text == word
	})
}

// mayRun reports whether args could be the command that words begin. Options may come between
// the words, an option among the words may come anywhere, and an unknown argument could be anything.
func mayRun(args []shell.Word, words []string) bool {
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

func (c Call) starts(name string) bool {
	return isSlash(c.Slash, name) || slices.ContainsFunc(c.Mentions, func(skill string) bool { return isSlash(skill, name) })
}

// isSlash finds cycle in a plugin's "tools:cycle" too.
func isSlash(started, name string) bool {
	started, name = strings.ToLower(started), strings.ToLower(strings.TrimPrefix(name, "/"))
	return started == name || strings.HasSuffix(started, ":"+name)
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
