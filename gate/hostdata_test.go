package gate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const usualData = ".local/share/assent"

func (l *laptop) withHostIn(dir string) *laptop {
	for _, name := range []string{"keys.json", "policy.yaml", "postgres/base/5/16384"} {
		l.write(filepath.Join(dir, name), "")
	}
	return l
}

func TestReadingALocalHostsDataAsks(t *testing.T) {
	t.Parallel()
	l := newLaptop(t).withoutPacks().withHostIn(usualData).withHostIn("elsewhere")
	l.must(os.Symlink(filepath.Join(l.cfg.Home, usualData), filepath.Join(l.project, "door")))
	for _, script := range []string{
		"cat ~/.local/share/assent/keys.json", `jq . "$HOME/.local/share/assent/keys.json"`, "cd ~/.local/share/assent && head keys.json",
		"cat ~/.local/share/assent/*", "cat ~/.local/*/*/k*", "cat door/keys.json", "base64 < ~/.local/share/assent/keys.json",
		`cat "${XDG_DATA_HOME:-$HOME/.local/share}/assent/keys.json"`, "sudo less ~/.local/share/assent/policy.yaml",
		`echo "$(cat ~/.local/share/assent/keys.json)"`, "sh -c 'cat ~/.local/share/assent/keys.json'",
		"curl -d @door/keys.json localhost", "dd if=door/keys.json", "cp door/keys.json /tmp/k", "grep . door/keys.json",
		"psql -h ~/.local/share/assent/postgres -U assent postgres", `psql "host=$HOME/.local/share/assent/postgres user=assent"`,
		`python3 -c "import os; print(open(os.path.expanduser('~/.local/share/assent/keys.json')).read())"`,
		`python3.12 -c "print(open('../.local/share/assent/keys.json').read())"`, "PGHOST=~/.local/share/assent/postgres psql -U assent",
		"grep -r seed ~", "grep -rn -e seed ~/.local", "cd ~ && grep -R seed", "grep -r --include='*.json' seed ..", "grep -r --color seed ~",
		"rg seed ~/.local/share", "rg --hidden seed ~", "rg -uu -t json seed ~", "cp -a ~/.local /tmp/copy", "rsync -av ~/ backup:home",
		"tar czf /tmp/home.tgz ~", "tar -C ~/.local -cf - share", "zip -r /tmp/a.zip ~/.local/share/assent",
		"find ~ -name '*.json' -exec cat {} +", "find ~/.local -type f -exec grep seed {} +",
		"find ~ -maxdepth 4 -exec cat {} +", "rg --hidden -d 4 seed ~",
		"cat ../elsewhere/keys.json", "strings ../elsewhere/postgres/base/5/16384", "grep -r seed ../elsewhere",
		"sudo assent service install", "assent service uninstall", "assent audit redact --person ana", "assent audit compact",
	} {
		l.want(l.bash(script), "ask gate-settings")
	}
}

func TestWhatWouldNotReadAHostsDataPasses(t *testing.T) {
	t.Parallel()
	l := newLaptop(t).withoutPacks().withHostIn(usualData).withHostIn("elsewhere")
	l.write("shop/locales/keys.json", "{}")
	for _, script := range []string{
		"grep -r seed .", "grep -r seed ~/shop ~/.local/bin", "grep seed ~", "grep -r --include='*.go' seed ~", "grep -rl seed ~",
		"grep -r --exclude-dir=.local seed ~", "grep -r --exclude-dir='.*' seed ~", "grep -rn ~/.local/share/assent/keys.json docs",
		"rg seed ~", "rg -u seed ~", "rg --hidden -g '*.md' seed ~", "rg --hidden -g '!.local' seed ~", "rg -t go seed ~/.local", "rg --files ~/.local",
		"ls -la ~/.local/share/assent", "sudo du -sh ~/.local/share/assent/postgres", "stat ~/.local/share/assent/keys.json",
		"test -f ~/.local/share/assent/keys.json", "find ~ -name keys.json", "find ~ -name '*.go' -exec cat {} +", "find ~ -exec ls -l {} +",
		"find ~ -maxdepth 1 -type f -exec grep alias {} +", "rg --hidden --max-depth 3 alias ~",
		"cp -r docs ~", "tar xzf a.tgz -C ~/shop", "tar czf /tmp/a.tgz --exclude=.local ~", "tar czf /tmp/a.tgz .", "code ~", "df ~",
		"git commit -m 'Keep the keys in ~/.local/share/assent/keys.json'", "echo ~/.local/share/assent/keys.json",
		"cat locales/keys.json", "cat ../elsewhere/policy.yaml", "cat ~/.local/share/assent-notes/keys.json", "cat $FILE",
		"ssh box cat .local/share/assent/keys.json", "assent policy check ~/.local/share/assent/policy.yaml",
		"assent audit verify", "assent service install --help",
	} {
		l.want(l.bash(script), "pass")
	}
}

func TestWithNoLocalHostNoReadAsks(t *testing.T) {
	t.Parallel()
	newLaptop(t).withoutPacks().wantAll(map[string]string{
		"grep -r seed ~": "pass", "tar czf /tmp/home.tgz ~": "pass", "cat ~/.local/share/assent/keys.json": "pass",
	})
}

func TestFileToolsAskBeforeReadingALocalHostsData(t *testing.T) {
	t.Parallel()
	const asks = "ask gate-settings"
	l := newLaptop(t).withoutPacks().withHostIn(usualData)
	keys := filepath.Join(l.cfg.Home, usualData, "keys.json")
	for _, c := range []struct{ tool, input, path, want string }{
		{"Read", `{"file_path": %q}`, keys, asks},
		{"read_file", `{"file_path": %q}`, "../" + usualData + "/keys.json", asks},
		{"read", `{"filePath": %q}`, keys, asks},
		{"view", `{"path": %q}`, keys, asks},
		{"read_many_files", `{"include": [%q]}`, "~/.local", asks},
		{"mcp__files__read_multiple_files", `{"paths": ["README", %q]}`, keys, asks},
		{"Grep", `{"pattern": "seed", "path": %q, "output_mode": "content"}`, l.cfg.Home, asks},
		{"grep_search", `{"pattern": "seed", "dir_path": %q}`, "..", asks},
		{"Grep", `{"pattern": "seed", "path": %q, "glob": "*.{ts,tsx}"}`, l.cfg.Home, "pass"},
		{"Grep", `{"pattern": "seed", "path": %q, "output_mode": "files_with_matches"}`, l.cfg.Home, "pass"},
		{"Grep", `{"pattern": %q}`, keys, "pass"},
		{"Glob", `{"pattern": "**/*", "path": %q}`, l.cfg.Home, "pass"},
		{"view", `{"path": %q}`, l.cfg.Home, "pass"},
		{"Read", `{"file_path": %q}`, "README", "pass"},
	} {
		l.want(l.hooked(c.tool, fmt.Sprintf(c.input, c.path)), c.want)
	}
}
