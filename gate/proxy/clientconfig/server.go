package clientconfig

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"assent/gate/proxy"
)

// VariablePrefix begins the names of the variables in which a wrapped server's URL and headers reach the proxy.
// They would be visible to every user of the machine in a command line.
const VariablePrefix = "ASSENT_PROXY_"

const (
	urlVariable = VariablePrefix + "URL"
	headerFlag  = "--header-env="
	// hadFlag records what unwrapping could not otherwise know: a key that the entry had, or its type.
	hadFlag = "--had="
)

// urlKeys are the names that clients give to a server's URL.
var urlKeys = []string{"url", "httpUrl", "serverUrl"}

func (s server) args() []string { return asList(s.get("args")).texts() }

func (s server) runs(subcommand string) bool {
	args := s.args()
	return len(args) >= 2 && args[0] == "gate" && args[1] == subcommand && s.get("command") != nil
}

func (s server) wrap(binary string) (note string, err error) {
	if err := s.checkKeys(); err != nil {
		return "", err
	}
	start := []string{"gate", "proxy", "--name=" + proxy.CleanName(s.name)}
	switch urls := slices.DeleteFunc(slices.Clone(urlKeys), func(key string) bool { return s.get(key) == nil }); {
	case s.runs("mcp"):
		return "It is Assent's own.", nil
	case s.runs("proxy"):
		program := text(s.get("command"))
		if _, err := exec.LookPath(program); err != nil && filepath.IsAbs(program) && !strings.Contains(program, "$") { // it has moved
			s.get("command").Value = hujson.String(binary)
		}
		return "", nil
	case len(urls) == 0:
		return "", s.wrapCommand(binary, start)
	case len(urls) > 1:
		return "", fmt.Errorf("it has both %q and %q", urls[0], urls[1])
	default:
		return s.wrapURL(binary, start, urls[0])
	}
}

// wrapCommand moves the command to the front of its arguments.
func (s server) wrapCommand(binary string, start []string) error {
	command, args := s.get("command"), asList(s.get("args"))
	if text(command) == "" || s.get("args") != nil && args.Array == nil {
		return errors.New(`it needs a URL, or a "command" that is a string with "args" in a list`)
	}
	if strings.Contains(text(command), " ") && len(args.texts()) == 0 {
		if _, err := exec.LookPath(text(command)); err != nil {
			return errors.New(`its "command" seems to be a whole command line: move the arguments to "args"`)
		}
	}
	if args.Array == nil {
		command.Value = &hujson.Array{Elements: inline(append(literals(append(start, "--")), command.Value))}
		s.rename("command", "args")
		s.insertBefore("args", "command", hujson.String(binary))
		return nil
	}
	if len(args.Elements) == 0 {
		start = append(start, hadFlag+"args")
	}
	args.prepend(append(literals(append(start, "--")), command.Value))
	command.Value = hujson.String(binary)
	return nil
}

// wrapURL turns the entry into one for a stdio server, whose variables are the URL and the headers.
func (s server) wrapURL(binary string, args []string, urlKey string) (note string, err error) {
	if err := s.checkRemote(urlKey); err != nil {
		return "", err
	}
	if args = append(args, hadFlag+urlKey); s.get("type") != nil {
		args = append(args, hadFlag+"type:"+text(s.get("type")))
		s.get("type").Value = hujson.String("stdio")
	}
	s.insertBefore(urlKey, "command", hujson.String(binary))
	env := asObject(s.get("headers"))
	if len(env.members()) == 0 {
		note = "It has no headers. If it signs in with OAuth, which the proxy cannot do, give it a token in a header or unwrap it."
	}
	if env.Object != nil {
		args = append(args, hadFlag+"headers")
		s.rename("headers", "env")
	} else {
		env.Object = &hujson.Object{}
		s.insertBefore(urlKey, "env", env.Object)
	}
	for i, header := range env.members() {
		variable := fmt.Sprint(VariablePrefix, "HEADER_", i+1)
		args = append(args, headerFlag+text(&header.Name)+"="+variable)
		header.Name.Value = hujson.String(variable)
	}
	env.insert(0, urlVariable, s.get(urlKey).Value)
	s.get(urlKey).Value = &hujson.Array{Elements: inline(literals(args))}
	s.rename(urlKey, "args")
	return note, nil
}

func (s server) checkRemote(urlKey string) error {
	for _, key := range []string{"oauth", "auth", "authProviderType", "headersHelper"} {
		if s.get(key) != nil {
			return fmt.Errorf("it signs in through %q, and the proxy can only send fixed headers", key)
		}
	}
	for _, key := range []string{"command", "args", "env", "transport", "transportType"} {
		if s.get(key) != nil {
			return fmt.Errorf("it has %q beside its URL: remove that if the server speaks Streamable HTTP", key)
		}
	}
	address, _, _ := strings.Cut(text(s.get(urlKey)), "?")
	switch kind := strings.ToLower(text(s.get("type"))); {
	case address == "" || s.get("headers") != nil && asObject(s.get("headers")).Object == nil:
		return errors.New(`its URL must be a string, and its "headers" an object`)
	case strings.Contains(kind, "http"), s.get("type") == nil && !strings.HasSuffix(strings.TrimSuffix(address, "/"), "/sse"):
		return nil
	}
	return errors.New("it does not use Streamable HTTP, and the proxy has no other remote transport")
}

func (s server) unwrap() error {
	if err := s.checkKeys(); err != nil || !s.runs("proxy") {
		return err
	}
	args := s.args()
	if i := slices.Index(args, "--"); i >= 0 && i < len(args)-1 {
		s.unwrapCommand(i+1, slices.Contains(args[:i], hadFlag+"args"))
		return nil
	}
	return s.unwrapURL(args)
}

func (s server) unwrapCommand(at int, hadArgs bool) {
	args := asList(s.get("args"))
	command := args.Elements[at].Value
	if args.dropFirst(at + 1); len(args.Elements) > 0 || hadArgs {
		s.get("command").Value = command
		return
	}
	s.remove("command")
	s.get("args").Value = command
	s.rename("args", "command")
}

func (s server) unwrapURL(args []string) error {
	env, headers := asObject(s.get("env")), map[string]string{}
	var urlKey, kind string
	for _, arg := range args {
		if header, ok := strings.CutPrefix(arg, headerFlag); ok {
			name, variable, _ := strings.Cut(header, "=")
			headers[variable] = name
		} else if had, ok := strings.CutPrefix(arg, hadFlag+"type:"); ok {
			kind = had
		} else if had, ok := strings.CutPrefix(arg, hadFlag); ok && slices.Contains(urlKeys, had) {
			urlKey = had
		}
	}
	if urlKey == "" || env.get(urlVariable) == nil {
		return errors.New("it was put behind the proxy by hand, so take it out by hand")
	}
	for _, m := range env.members() {
		if name := text(&m.Name); name != urlVariable && headers[name] == "" {
			return fmt.Errorf("the variable %s has been added to it, and would be lost: remove that first", name)
		}
	}
	s.remove("command")
	s.get("args").Value = env.get(urlVariable).Value
	s.rename("args", urlKey)
	env.remove(urlVariable)
	for _, m := range env.members() {
		m.Name.Value = hujson.String(headers[text(&m.Name)])
	}
	if len(env.Members) > 0 || slices.Contains(args, hadFlag+"headers") {
		s.rename("env", "headers")
	} else {
		s.remove("env")
	}
	if s.get("type") != nil && kind != "" {
		s.get("type").Value = hujson.String(kind)
	} else {
		s.remove("type") // the client may have added "stdio" when it saved the file
	}
	return nil
}
