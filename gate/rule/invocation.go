package rule

import (
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
)

// An invocation is a subject whose arguments are parsed with one rule's knowledge of the program.
type invocation struct {
	Subject
	usage client.Usage

	parsed bool
	flags  []flag
	words  []operand // for an MCP tool, the words of its name
}

// A flag is one option as a command gives it.
type flag struct {
	name string // without dashes
	// value is attached, or else the next argument if that is or may be the value.
	value    *shell.Word
	attached bool
	// guessed is set for a letter of -abc if the program may not read that as -a -b -c.
	guessed bool
}

// An operand is an argument that is no flag, nor known to be the value of one.
type operand struct {
	shell.Word
	// mayBeValue is set if the operand follows a flag that may or may not take a value.
	mayBeValue bool
}

// program is the program's name, in lower case and without a Windows extension; or "" for a tool.
func (c *invocation) program() string {
	if len(c.Command.Args) == 0 {
		return ""
	}
	return programName(c.Command.Args[0].Text)
}

// operands returns the arguments that are not flags, less the values of the flags in `valued`.
func (c *invocation) operands() []shell.Word {
	c.parse()
	words := make([]shell.Word, len(c.words))
	for i, w := range c.words {
		words[i] = w.Word
	}
	return words
}

// values returns each value that the command gives to any of these flags, such as "-n" and "--namespace".
func (c *invocation) values(names ...string) (values []shell.Word) {
	c.parse()
	for _, f := range c.flags {
		if f.value != nil && f.is(names) {
			values = append(values, *f.value)
		}
	}
	return values
}

// value returns the last of [invocation.values], which is the one that most programs obey.
func (c *invocation) value(names ...string) (shell.Word, bool) {
	if values := c.values(names...); len(values) > 0 {
		return values[len(values)-1], true
	}
	return shell.Word{}, false
}

// has reports whether the command may give any of these flags.
func (c *invocation) has(names ...string) bool {
	c.parse()
	return slices.ContainsFunc(c.flags, func(f flag) bool { return f.is(names) })
}

// assigned returns the value that the script gives a variable for this command.
func (c *invocation) assigned(name string) (shell.Word, bool) {
	for _, entry := range slices.Backward(c.Command.Env) {
		if key, value, known := strings.Cut(entry, "="); key == name {
			return shell.Word{Text: value, Literal: known}, true
		}
	}
	return shell.Word{}, false
}

// variable returns what the script assigns, or else what this machine's environment has. known is
// unset if the script computes the value, or the command runs on another machine.
func (c *invocation) variable(name string) (value string, known bool) {
	if w, found := c.assigned(name); found {
		return w.Text, w.Literal
	}
	if c.Command.Host != "" || c.Getenv == nil {
		return "", c.Command.Host == ""
	}
	return c.Getenv(name), true
}

func (c *invocation) parse() {
	if c.parsed || len(c.Command.Args) == 0 {
		return
	}
	c.parsed = true
	mayBeValue := false
	for args := c.Command.Args[1:]; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg.Text == "--":
			for _, rest := range args[1:] {
				c.words = append(c.words, operand{Word: rest})
			}
			return
		case !isOption(arg.Text) || arg.Text == "-":
			c.words, mayBeValue = append(c.words, operand{arg, mayBeValue}), false
		default:
			var taken bool
			if taken, mayBeValue = c.addFlags(arg, args[1:]); taken {
				args = args[1:]
			}
		}
	}
}

// addFlags reads one argument that begins with a dash, and reports whether the next is, or may be, its value.
func (c *invocation) addFlags(arg shell.Word, rest []shell.Word) (takesNext, mayTakeNext bool) {
	body := strings.TrimLeft(arg.Text, "-")
	name, value, attached := strings.Cut(body, "=")
	whole := flag{name: name, attached: attached}
	if attached {
		whole.value = &shell.Word{Text: value, Literal: arg.Literal}
	}
	if len(name) <= 1 || strings.HasPrefix(arg.Text, "--") || c.usage.Style == client.SingleDash || c.declares(whole) {
		return c.addFlag(whole, rest)
	}
	if c.usage.Style != client.Bundled {
		_, mayTakeNext = c.addFlag(whole, rest)
	}
	sure := true // so far every letter is known to be a flag
	for i := range min(len(name), maxBundle) {
		letter := flag{name: name[i : i+1], guessed: c.usage.Style != client.Bundled && (!sure || i == 0)}
		if i == len(body)-1 {
			takesNext, mayTakeNext = c.addFlag(letter, rest)
			return takesNext && !letter.guessed, mayTakeNext || takesNext && letter.guessed
		}
		if !letter.is(c.usage.Switches) {
			letter.value, sure = &shell.Word{Text: strings.TrimPrefix(body[i+1:], "="), Literal: arg.Literal}, false
			letter.attached = letter.is(c.usage.Valued) || body[i+1] == '='
		}
		if letter.attached && i == 0 {
			letter.guessed = false
		}
		if c.flags = append(c.flags, letter); letter.attached {
			return false, mayTakeNext && letter.guessed
		}
	}
	return false, mayTakeNext
}

// maxBundle is more letters than the alphabet has in both cases.
const maxBundle = 64

func (c *invocation) addFlag(f flag, rest []shell.Word) (takesNext, mayTakeNext bool) {
	if !f.attached && len(rest) > 0 {
		takesNext = f.is(c.usage.Valued)
		mayTakeNext = !c.declares(f) && !isOption(rest[0].Text)
	}
	if takesNext || mayTakeNext {
		f.value = &rest[0]
	}
	c.flags = append(c.flags, f)
	return takesNext, mayTakeNext
}

func (c *invocation) declares(f flag) bool { return f.is(c.usage.Valued) || f.is(c.usage.Switches) }

// is ignores the number of dashes, and the case of a name longer than a letter.
func (f flag) is(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return sameFlag(name, f.name) })
}
