package rule

import (
	"path"
	"slices"
	"strings"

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
func MayRun(args []shell.Word, words []string) bool { return mayRun(args, words) != no }

// mayRun applies a rule's `command`. A word after an option may be a subcommand or that option's value.
func mayRun(args []shell.Word, words []string) certainty {
	if len(args) == 0 || programName(args[0].Text) != programName(words[0]) {
		return no
	}
	c := &invocation{Subject: Subject{Command: shell.Command{Args: args}}}
	found := yes
	var subcommands []string
	for i := 1; i < len(words); i++ {
		word, hasValue := words[i], i+1 < len(words) && !isOption(words[i+1]) && !strings.Contains(words[i], "=")
		switch {
		case !isOption(word):
			subcommands = append(subcommands, word)
		case hasValue && c.givesValue(word, words[i+1]) != no:
			found = min(found, c.givesValue(word, words[i+1]))
			i++
		case hasValue && !c.hasWord(words[i+1]) && c.has(word) && takesValue(c.program(), word):
			return no
		case slices.ContainsFunc(args[1:], func(arg shell.Word) bool { return givesOption(arg.Text, word) }):
		case hasValue && !c.hasWord(words[i+1]):
			return no // one unknown argument does not stand for both an option and its value
		case slices.ContainsFunc(args[1:], func(arg shell.Word) bool { return !arg.Literal }):
			found = maybe
		default:
			return no
		}
	}
	return min(found, mayBegin(args[1:], subcommands))
}

func (c *invocation) hasWord(word string) bool {
	return slices.Contains(c.Command.Args, shell.Word{Text: word, Literal: true})
}

func (c *invocation) givesValue(option, want string) (found certainty) {
	for _, value := range c.values(option) {
		if value.Text == want {
			return yes
		} else if !value.Literal {
			found = maybe
		}
	}
	return found
}

// programName returns a name in lower case and without a Windows extension, since Windows and macOS ignore those when
// they find a program.
func programName(name string) string {
	name = strings.ToLower(name)
	if ext := path.Ext(name); slices.Contains([]string{".exe", ".com", ".cmd", ".bat", ".ps1"}, ext) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

func mayBegin(args []shell.Word, subcommands []string) certainty {
	afterOption := false
	for _, arg := range args {
		switch {
		case len(subcommands) == 0:
			return yes
		case !arg.Literal && !afterOption && !isOption(arg.Text):
			return maybe
		case arg.Text == subcommands[0]:
			subcommands = subcommands[1:]
		case !isOption(arg.Text) && !afterOption:
			return no
		}
		afterOption = isOption(arg.Text) && !strings.Contains(arg.Text, "=") // the next may be its value
	}
	return certain(len(subcommands) == 0)
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// givesOption finds --force in --force=true, and -f in -uf.
func givesOption(arg, option string) bool {
	name, _, _ := strings.Cut(arg, "=")
	short := len(option) == 2 && isOption(arg) && !strings.HasPrefix(arg, "--")
	return arg == option || name == option || short && strings.Contains(name[1:], option[1:])
}
