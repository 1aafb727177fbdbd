package gate

import (
	"path"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/internal/gate/shell"
)

// matches is generous for a rule that holds a call, and exact for one that allows it.
func (g *Gate) matches(rule client.Rule, j *judgement, d deed) bool {
	if len(rule.Command) > 0 { // the shell reader gives programs by their base name
		rule.Command = append([]string{path.Base(rule.Command[0])}, rule.Command[1:]...)
	}
	switch {
	case rule.Detect != "":
		return g.detects(rule, j, d)
	case len(rule.Command) > 0 && rule.Allow:
		return startsWith(d.command.Args, rule.Command)
	case len(rule.Command) > 0:
		return mayRun(d.command.Args, rule.Command)
	case len(rule.SlashCommands) > 0:
		return slices.ContainsFunc(rule.SlashCommands, func(name string) bool { return j.call.starts(name) })
	case rule.Tool != "":
		return j.call.Tool != "" && (policy.Match(rule.Tool, j.call.Tool) || !rule.Allow && mayBeTool(strings.ToLower(rule.Tool), strings.ToLower(j.call.Tool)))
	case rule.Path != "":
		return d.path != "" && (g.pathMatches(rule, j.root, d.path) || !rule.Allow && d.takesAway() && within(d.path, g.fixedPart(rule.Path, j.root)))
	}
	return !rule.Allow // a kind of rule from a newer host
}

func (g *Gate) detects(rule client.Rule, j *judgement, d deed) bool {
	switch rule.Detect {
	case "git-push":
		return d.command.Push != nil
	case "recursive-delete":
		return d.command.Deletes && !throwaway(d.command, j.root, rule.ExceptPaths)
	case "opaque-command":
		return d.command.Opaque != ""
	case "gate-settings":
		return administers(d.command.Args) || d.path != "" && g.isSetting(d)
	}
	return !rule.Allow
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
	return policy.Match(pattern, tool) || ok && (policy.Match("mcp__plugin_*_"+rest, tool) || policy.Match("mcp_"+strings.Replace(rest, "__", "_", 1), tool))
}
