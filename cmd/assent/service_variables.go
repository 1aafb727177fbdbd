package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"assent/internal/secret"
	"assent/messenger/channels"
	"assent/server"
	"assent/server/service"
)

// gather changes the last install's variables by this one's flags, environment and answers.
// The policy's variables are in named.
func (c *serviceInstallCmd) gather(ctx context.Context, parsed *kong.Context, variables map[string]string, named []string) error {
	name := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	if slices.ContainsFunc(slices.Concat(c.Secret, c.Unset), func(given string) bool { return !name.MatchString(given) }) {
		return errors.New("--secret and --unset take a variable's name alone, such as TELEGRAM_BOT_TOKEN; if you typed a token there, sudo has logged it, so replace it")
	}
	for _, variable := range c.Unset {
		if variables[variable] == "" {
			note("%s was not set.", variable)
		}
		delete(variables, variable)
		if err := errors.Join(os.Unsetenv(variable), os.Unsetenv(variable+"_FILE")); err != nil {
			return err
		}
	}
	maps.Copy(variables, givenFlags(parsed))
	for _, variable := range slices.Concat(hostSecrets(), named) {
		if value, err := secret.Read(variable); err != nil {
			return err
		} else if value != "" {
			variables[variable] = value
		}
	}
	if err := c.askSecrets(ctx, variables); err != nil {
		return err
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	for _, variable := range slices.Compact(slices.Sorted(slices.Values(named))) {
		if variable != "" && variables[variable] == "" {
			note("The policy names %s, which the service does not have. Give it with --secret %[1]s.", variable)
		}
	}
	return nil
}

// givenFlags returns the flags of serve that the command line or the environment sets, by their variables.
func givenFlags(parsed *kong.Context) map[string]string {
	given := map[string]string{}
	for _, flag := range parsed.Selected().Flags {
		if flag.Group == nil || flag.Group.Key != hostFlagsGroup {
			continue
		}
		variable := flag.Envs[0]
		if os.Getenv(variable) == "" && !slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag == flag }) {
			continue
		}
		if list, ok := flag.Target.Interface().([]string); ok {
			given[variable] = kong.JoinEscaped(list, ',')
		} else {
			given[variable] = fmt.Sprint(flag.Target.Interface())
		}
	}
	return given
}

// hostFlagsGroup is the heading of serve's flags in the help of service install.
const hostFlagsGroup = "Flags of serve"

// hostSecrets lists the variables that serve reads besides its flags.
func hostSecrets() []string {
	names := []string{"DATABASE_URL"}
	var commands cli
	grammar(&commands)
	_, _ = commands.Serve.hostConfig(server.Config{}, func(variable string) (string, error) { // with nothing set, nothing is wrong
		names = append(names, variable)
		return "", nil
	})
	return names
}

// askSecrets also offers to take a bot's token at a first install, since sudo will have dropped the variable.
func (c *serviceInstallCmd) askSecrets(ctx context.Context, variables map[string]string) (err error) {
	lines := bufio.NewReader(os.Stdin)
	for _, variable := range c.Secret {
		if variables[variable], err = askSecret(ctx, lines, variable+": "); err != nil {
			return fmt.Errorf("read %s: %w", variable, err)
		} else if variables[variable] == "" {
			return fmt.Errorf("no value was given for %s: type it when asked, or pass it as a line of stdin", variable)
		}
	}
	for _, channel := range channels.All {
		if variables[channel.Variables[0]] != "" {
			return nil
		}
	}
	if first := channels.All[0]; !service.Configured() && term.IsTerminal(int(os.Stdin.Fd())) {
		variables[first.Variables[0]], err = askSecret(ctx, lines, fmt.Sprintf("For a %s, paste %s. For none, press Enter: ", first.BotName, first.VariablesHelp))
	}
	return err
}

// askSecret reads one line, which a terminal does not show.
func askSecret(ctx context.Context, lines *bufio.Reader, prompt string) (string, error) {
	read := func() ([]byte, error) { return lines.ReadBytes('\n') }
	stdin := int(os.Stdin.Fd())
	if state, err := term.GetState(stdin); err == nil {
		fmt.Fprint(os.Stderr, prompt)
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(stdin, state) }() // after Ctrl-C too
		read = func() ([]byte, error) { return term.ReadPassword(stdin) }
	}
	var line []byte
	failed := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		failed <- err
	}()
	select {
	case <-ctx.Done():
		return "", errors.New("interrupted, and nothing has been changed")
	case err := <-failed:
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
	}
	value := secret.Trim(string(line))
	if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
		return "", errors.New("the value is not UTF-8 text")
	}
	return value, nil
}
