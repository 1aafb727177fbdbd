package clientconfig_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/gate/proxy/clientconfig"
	"assent/gate/settings"
)

const sample = `// My servers
{
	"theme": "dark",
	"mcpServers": {
		"files": {
			"command": "npx", // pinned below
			"args": [ // see the README
				"-y",
				"server-filesystem", /* the folder: */ "C:\/notes",
			],
		},
		"io.example/db": {"args": [ "--port=1" ], "command": "d\u0062", "env": {"PASSWORD": "hunter2"}},
		"bare": {
			// it takes no arguments
			"command": "${HOME}/bare"
		},
		"empty": {"command":"empty","args":[]},
		"assent": {"command": "assent", "args": ["gate", "mcp"]},
		"shop": {
			"type": "streamable-http", // the new transport
			"url": "https://shop.example.com/hunter2/mcp",
			"headers": {
				// ask the team
				"Authorization": "Bearer hunter2",
				"X-Team": "${TEAM}"
			},
			"timeout": 5000
		},
		"docs": {"httpUrl": "https://docs.example.com/mcp?key=hunter2"},
		"wiki": {"headers": { }, "serverUrl": "https://wiki.example.com/mcp",}
	},
	"projects": {"/home/me/shop": {"mcpServers": {"local": {"type": "stdio", "command": "local", "args": ["a"]}}}}
}
`

type file struct {
	*testing.T
	path string
}

func newFile(t *testing.T, content string) file {
	f := file{t, filepath.Join(t.TempDir(), "mcp.json")}
	f.write(content)
	return f
}

func (f file) write(content string) {
	if err := os.WriteFile(f.path, []byte(content), 0o600); err != nil {
		f.Fatal(err)
	}
}

// after returns the file's content, and fails for any error.
func (f file) after(outcomes []clientconfig.Outcome, err error) string {
	f.Helper()
	for _, o := range outcomes {
		if o.Err != nil {
			f.Errorf("%s: %v", o.Server, o.Err)
		}
	}
	if err != nil {
		f.Fatal(err)
	}
	content, _ := os.ReadFile(f.path)
	return string(content)
}

func (f file) wrap(names ...string) string {
	return f.after(clientconfig.Wrap(f.path, "/bin/assent", names))
}

func (f file) unwrap() string { return f.after(clientconfig.Unwrap(f.path, nil)) }

type entry struct {
	Type, Command, URL, HTTPURL, ServerURL string
	Args                                   []string
	Env, Headers                           map[string]string
}

func servers(content string) map[string]entry {
	return settings.Get[map[string]entry](settings.Parse([]byte(content)), "/mcpServers")
}

func TestUnwrappingRestoresEveryByte(t *testing.T) {
	t.Parallel()
	compact, _ := json.Marshal(settings.Get[any](settings.Parse([]byte(sample)), ""))
	for _, content := range []string{
		sample, settings.ByteOrderMark + strings.ReplaceAll(sample, "\n", "\r\n"), string(compact), strings.Replace(sample, "mcpServers", "servers", 1),
	} {
		f := newFile(t, content)
		wrapped := f.wrap()
		if strings.Count(wrapped, `"proxy"`) != 8 || strings.Count(wrapped, "//") != strings.Count(content, "//") || settings.Parse([]byte(wrapped)).Err != nil {
			t.Errorf("wrapped:\n%s", wrapped)
		}
		if again := f.wrap(); again != wrapped {
			t.Errorf("wrapped twice:\n%s", again)
		}
		for range 2 {
			if got := f.unwrap(); got != content {
				t.Errorf("unwrapped:\n%s", got)
			}
		}
	}
}

func TestURLsAndHeadersStayOutOfTheCommandLine(t *testing.T) {
	t.Parallel()
	wrapped := servers(newFile(t, sample).wrap("shop", "io.example/db"))
	for name, want := range map[string]string{
		"io.example/db": ` /bin/assent [gate proxy --name=io_example_db -- db --port=1] map[PASSWORD:hunter2]`,
		"bare":          ` ${HOME}/bare [] map[]`,
		"shop": `stdio /bin/assent [gate proxy --name=shop --had=url --had=type:streamable-http --had=headers ` +
			`--header-env=Authorization=ASSENT_PROXY_HEADER_1 --header-env=X-Team=ASSENT_PROXY_HEADER_2] ` +
			`map[ASSENT_PROXY_HEADER_1:Bearer hunter2 ASSENT_PROXY_HEADER_2:${TEAM} ASSENT_PROXY_URL:https://shop.example.com/hunter2/mcp]`,
	} {
		e := wrapped[name]
		if got := fmt.Sprint(e.Type, " ", e.Command, " ", e.Args, e.Env); got != want || e.URL != "" || e.Headers != nil {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestUnwrappingKeepsWhatChangedInBetween(t *testing.T) {
	t.Parallel()
	f := newFile(t, sample)
	saved, _ := json.MarshalIndent(settings.Get[any](settings.Parse([]byte(f.wrap())), ""), "", "  ") // as a client would, with sorted keys
	f.write(strings.ReplaceAll(string(saved), "hunter2", "rotated"))
	got, want := f.unwrap(), strings.ReplaceAll(sample, "hunter2", "rotated")
	if fmt.Sprint(servers(got)) != fmt.Sprint(servers(want)) || !json.Valid([]byte(got)) {
		t.Errorf("unwrapped:\n%s", got)
	}
}

func TestServerThatCannotBeChangedIsLeftWithTheReason(t *testing.T) {
	t.Parallel()
	wrap := func(path string, names []string) ([]clientconfig.Outcome, error) {
		return clientconfig.Wrap(path, "assent", names)
	}
	for server, cause := range map[string]string{
		`{"type": "sse", "url": "https://example.com/a"}`:           "Streamable HTTP",
		`{"url": "https://example.com/sse"}`:                        "Streamable HTTP",
		`{"url": "https://example.com", "oauth": {}}`:               "signs in",
		`{"url": "https://example.com", "command": "a"}`:            "beside its URL",
		`{"url": "https://example.com", "headers": []}`:             "an object",
		`{"command": "npx -y server"}`:                              "whole command line",
		`{"command": ["npx", "server"]}`:                            "is a string",
		`{"command": "a", "command": "b"}`:                          "twice",
		`{"command": "a", "args": ["gate", "proxy", "--url", "a"]}`: "by hand",
		`{"command": "a", "args": ["gate", "proxy", "--had=url"], "env": {"ASSENT_PROXY_URL": "a", "MINE": "b"}}`: "MINE",
	} {
		content, change := `{"mcpServers": {"a": `+server+`}}`, wrap
		if strings.Contains(server, "proxy") {
			change = clientconfig.Unwrap
		}
		f := newFile(t, content)
		outcomes, err := change(f.path, nil)
		if got := f.after(nil, err); got != content || !strings.Contains(fmt.Sprint(outcomes[0].Err), cause) {
			t.Errorf("%s: %v, leaving %s", server, outcomes[0].Err, got)
		}
	}
}

func TestFileThatCannotBeUsedIsNotChanged(t *testing.T) {
	t.Parallel()
	for content, cause := range map[string]string{"": "no server under", "[]": "top level", `{"mcpServers": {`: "not JSON", sample: `no server "typo"`} {
		f := newFile(t, content)
		_, err := clientconfig.Wrap(f.path, "assent", []string{"files", "typo"})
		if !strings.Contains(fmt.Sprint(err), cause) || f.after(nil, nil) != content {
			t.Errorf("%.20s: %v", content, err)
		}
	}
}

func TestWrappingAgainRepairsOnlyAPathThatIsGone(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"/moved/assent": "/bin/assent", "assent": "assent", "${HOME}/bin/assent": "${HOME}/bin/assent"} {
		f := newFile(t, `{"mcpServers": {"a": {"command": "`+command+`", "args": ["gate", "proxy", "--", "a"]}}}`)
		if got := servers(f.wrap())["a"].Command; got != want {
			t.Errorf("%s became %s", command, got)
		}
	}
}
