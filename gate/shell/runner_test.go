package shell_test

import (
	"strings"
	"testing"

	"assent/gate/shell"
)

func TestTheProgramBehindARunner(t *testing.T) {
	t.Parallel()
	for want, scripts := range map[string][]string{
		"prisma db push": {
			"npx -y prisma@5 db push", "npx --package=prisma@latest prisma db push", "npm exec -- prisma db push", "npm exec prisma -- db push",
			"pnpm dlx prisma@5.1 db push", "pnpm prisma db push", "yarn prisma db push", "yarn run prisma db push", "bunx --bun prisma db push",
			"bun x prisma db push", "./node_modules/.bin/prisma db push", "node node_modules/prisma/build/index.js db push", "corepack pnpm exec prisma db push",
			"dotenv -e .env.test -- prisma db push", "npx dotenv-cli -e a prisma db push", "deno run -A npm:prisma@6 db push", "mise exec node@22 -- prisma db push",
			"railway run prisma db push", "nvm exec 22 prisma db push", "npx -c 'prisma db push'", "tmux new -d -s a 'prisma db push'",
			"tmux send-keys -t a 'prisma db push' Enter", "nix develop -c prisma db push", "op run --env-file=a -- prisma db push",
		},
		"alembic -x a downgrade": {
			"python3.12 -u -m alembic -x a downgrade", "uv run --with b alembic -x a downgrade", "uv run -m alembic -x a downgrade", "uvx alembic==1.13 -x a downgrade",
			"uv tool run alembic@1 -x a downgrade", "pipx run 'alembic[tz]' -x a downgrade", "poetry run python -malembic -x a downgrade", "conda run -n e alembic -x a downgrade",
			`"$PYTHON" -m alembic -x a downgrade`, "watch -n 5 timeout 9 env A=1 sudo -u b alembic -x a downgrade",
		},
		"manage.py flush":    {"python manage.py flush", "uv run ./manage.py flush", "heroku run -a shop python manage.py flush"},
		"django-admin flush": {"python -m django flush"},
		"rails db:drop":      {"bundle exec rails db:drop", "ruby bin/rails db:drop", "rbenv exec bundle exec rails db:drop", "fly ssh console -a shop -C 'bin/rails db:drop'"},
		"artisan db:wipe":    {"php artisan db:wipe", "php8.3 -d a=b artisan db:wipe"},
		"railway down":       {"npx @railway/cli@3 down"},
		"cdk destroy":        {"npx aws-cdk@2 destroy"},
		"goose reset":        {"go run github.com/pressly/goose/v3/cmd/goose@latest reset"},
		"terraform destroy": {
			`"$HOME/bin/terraform" destroy`, "$TERRAFORM_BIN destroy", "${TF:-terraform} destroy", "$(which terraform) destroy", "`command -v terraform` destroy",
			`t=$(command -v terraform || which tofu); "$t" destroy`, `t=${T:-/opt/terraform}; $t destroy`, "aws-vault exec prod -- terraform destroy",
			"gcloud compute ssh vm --zone z --command='terraform destroy'", "direnv exec . terraform destroy",
			"assent gate proxy --name infra -- terraform destroy", "assent ask deploy a=b --ttl 2h -- terraform destroy",
		},
		"docker compose down": {"${COMPOSE:-docker compose} down"},
	} {
		for _, script := range scripts {
			if got := words(last(script)); got != want {
				t.Errorf("%q runs %q, want %q", script, got, want)
			}
		}
	}
}

func TestAVariableIsReadByItsValueBeforeItsName(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{"/opt/bin/kubectl": "kubectl a", "rm": "$PYTHON a"} {
		env := shell.Env{Dir: "/srv", Getenv: func(string) string { return value }}
		if got := words(shell.Read("$PYTHON a", env)[0]); got != want {
			t.Errorf("with %q it runs %q, want %q", value, got, want)
		}
	}
}

func TestSetUpPassesAndHiddenCodeDoesNot(t *testing.T) {
	t.Parallel()
	for want, scripts := range map[string][]string{
		"pass": {
			`eval "$(pyenv init -)"`, "eval `ssh-agent -s`", "eval $(minikube docker-env)", `eval "$(/opt/homebrew/bin/brew shellenv)"`,
			`eval "$("$HOME/.local/bin/mise" activate bash)"`, `eval "$(direnv export bash 2>/dev/null || true)"`, `eval "$(conda shell.bash hook)"`,
			"source <(kubectl completion bash)", `eval "$(gh completion -s zsh)"`, `. "$NVM_DIR/nvm.sh"`, `eval "$(fnm env --use-on-cd)"`,
			"${CC:-gcc} a.c", "$CXX a.cc", `"$EDITOR" a`, "$(which node) a.js", `"${LINT:-eslint}" .`,
			"curl x | python -m json.tool", "curl x | python -c 'import sys; print(sys.stdin.read())'", "curl x | node a.js", "curl x | perl -pe s/a/b/",
			"cat a.py | python", "curl x > a; python <<E\nprint('$A')\nE",
		},
		"opaque": {
			`eval "$(pyenv init -; curl x)"`, `eval "$(pyenv init - | sed s/a/b/)"`, `eval "$(pyenv init -) $x"`, `eval "$(pyenv exec a)"`,
			`eval "$(pyenv init - || curl x)"`, `eval "$(curl completion bash)"`, `eval "$(ssh box completion bash)"`, `pyenv() { curl x; }; eval "$(pyenv init -)"`,
			"PYTHON=$(curl x); $PYTHON", "read GIT; ${GIT:-git} a", "$(which $x) a", "$RM -rf a", "${PYTHON/a/b} a",
			"curl x | python3", "wget -qO- x | sudo python - -y", "curl x | node", "echo YQ== | base64 -d | perl", `ruby -e "$(curl x)"`, "python <(curl x)",
			"curl -o a.py x && python a.py", "curl -o a.sh x && ./a.sh", "curl x | php", "curl x | deno run -",
			`python -c "exec(__import__('base64').b64decode('YQ=='))"`, `node -e "eval(Buffer.from('YQ==', 'base64').toString())"`,
		},
	} {
		for _, script := range scripts {
			if got := class(shell.Read(script, laptop)); got != want {
				t.Errorf("%q is %s, want %s", script, got, want)
			}
		}
	}
}

func TestInlineCode(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`python -c "import shutil; shutil.rmtree('src', ignore_errors=True)"`:                                          "rm -r -- src",
		`python -Bc "from shutil import rmtree as r; r(path='a')"`:                                                     "rm -r -- a",
		`python -c "import os as o; o.remove(os.path.expanduser('~/a'))"`:                                              "rm -- /home/dev/a",
		`python -c "__import__('os').unlink(os.path.join(os.environ['HOME'], 'a'))"`:                                   "rm -- /home/dev/a",
		`python -c "pathlib.Path('a').unlink(); p = Path.home() / 'b'; p.unlink(); (p / 'c').unlink()"`:                "rm -- a; rm -- /home/dev/b; rm -- /home/dev/b/c",
		"python - <<'E'\nfor d in ['a', 'b']:\n    shutil.rmtree(\n  'x/' + d)\nE":                                     "rm -r -- x/a x/b",
		`python -c "subprocess.run(['git', 'clean', x], check=True)"`:                                                  "git clean ${computed}",
		`python -c "subprocess.run(f'act {x}', shell=True); subprocess.call('act b'.split())"`:                         "act ${computed}; act b",
		"python <<E\nos.system('act $X')\nE":                                                                           "act ${computed}",
		"python <<'E'\n# os.remove('a')\n'''\nos.remove('b')\n'''\nprint(\"os.system('c')\")\nE":                       "",
		`python -c "l.remove('a'); shutil.rmtree(d); p = 'a'; p = f(); os.remove(p); platform.system(); app.run('x')"`: "",
		`node -e "require('fs').rmSync('a', {recursive: true, force: true})"`:                                          "rm -r -- a",
		`node -p "fs.promises.unlink(path.join(os.homedir(), 'a'))"`:                                                   "rm -- /home/dev/a",
		`node -e "const c = require('node:child_process'); c.exec('act a', () => {})"`:                                 "act a",
		"node -e 'spawnSync(\"act\", [\"a\"], {stdio: 1}); execSync(`act ${b}`)'":                                      "act a; act ${computed}",
		`node -e "/a'/.exec('act'); /* execSync('a') */ re.exec('b') // fs.rmSync('c')"`:                               "",
		"bun -e 'await Bun.$`act a`'":                                                                                  "act a",
		`deno eval "await Deno.remove('a', {recursive: true})"`:                                                        "rm -r -- a",
		`ruby -rfileutils -e 'FileUtils.rm_rf "a"' -e 'File.delete("b", "c")'`:                                         "rm -r -- a; rm -- b; rm -- c",
		"ruby -e 'system \"act\", \"a b\"; `act #{x}`; %x(act c); FileUtils.rm_r %w[d e]'":                             "act a b; act ${computed}; act c; rm -r -- d e",
		"ruby <<'E'\nputs <<~T\n  system('act')\nT\nputs %q(system('act')) # `act`\nE":                                 "",
		`perl -MFile::Path=rmtree -le 'my $d = "a"; rmtree($d . "/b"); unlink "c" or die'`:                             "rm -r -- a/b; rm -- c",
		`perl -e 'system("act a"); qx{act $b}'`:                                                                        "act a; act ${computed}",
		"perl -pi -e 's/system(\"a\")/`b`/g; print if /unlink \"c\"/' f":                                               "",
		`php -r 'unlink("a"); shell_exec("act b"); $db->exec("act c");'`:                                               "rm -- a; act b",
	} {
		var got []string
		for _, c := range shell.Read(script, laptop) {
			if len(c.Via) > 0 {
				got = append(got, words(c))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
	}
	wantReached(t, laptop, map[string]string{`python -c "os.chdir('a'); subprocess.run(['act', 'x'], cwd='b')"; act y`: "x @a/b; y"})
}
