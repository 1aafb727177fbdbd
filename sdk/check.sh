#!/usr/bin/env bash
# Checks the Python and TypeScript clients. The tests run against the packages as a user installs them.
#   sdk/check.sh lint
#   sdk/check.sh test [go test flags]
#   sdk/check.sh claude [test binary flags]    needs Linux, and root or sudo
set -euo pipefail
cd "$(dirname "$0")/.."

# conda-forge's LangGraph needs an old Agents SDK, so each framework has an environment of its own.
readonly LANGGRAPH=(python=3.11 langgraph=1.1.3 httpx=0.28.1 cryptography=50 pytest=9.1.1 pip=26 hatchling=1.32 ruff=0.16.9 mypy=2.3.0 nodejs=22.22)
readonly OPENAI_AGENTS=(python=3.13 openai-agents=0.10.5 httpx=0.28.1 cryptography=50 pytest=9.1.1 pip=26)
readonly NPM=(ai@7.1.5 @anthropic-ai/claude-agent-sdk@0.3.358 zod@4.6.7
	typescript@6.0.3 @types/node@22.20.8 eslint@10.17.0 @eslint/js@10.0.1 typescript-eslint@8.79.0)
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/assent-sdk

# The sandbox takes Node.js as a single file, and conda-forge's needs its libraries.
system_node=$(command -v node || true)
export PATH=$CACHE/langgraph/bin:$PATH
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false npm_config_package_lock=false npm_config_loglevel=error

# cached NAME INSTALLER PACKAGE... installs the packages in the cache, unless those versions are there.
cached() {
	local dir=$CACHE/$1 installer=$2
	shift 2
	[[ -f $dir/versions && $(<"$dir/versions") == "$*" ]] && return
	rm -rf "$dir"
	"$installer" "$dir" "$@"
	echo "$*" >"$dir/versions"
}

from_conda() {
	if ! command -v micromamba >/dev/null; then
		echo "the clients' checks need micromamba, to fetch Python, Node.js and the frameworks from conda-forge: install it, then run this again" >&2
		exit 2
	fi
	micromamba create -y -q -c conda-forge -p "$@"
}

from_npm() { npm install --ignore-scripts --save-exact --prefix "$@"; }

lint() (
	cd sdk/python
	ruff format --check
	ruff check
	mypy --cache-dir "$CACHE/langgraph/mypy" --exclude openai_agents.py src
	mypy --cache-dir "$CACHE/openai-agents/mypy" --python-executable "$CACHE/openai-agents/bin/python" --python-version 3.13 src/assent/openai_agents.py
	cd ../typescript
	node_modules/.bin/tsc --noEmit
	node_modules/.bin/eslint --max-warnings 0
)

# The folder for one run lies below the npm packages, so that Node.js finds the frameworks from it.
make_work_folder() {
	work=$(mktemp -d "$CACHE/node/run.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	chmod 755 "$work"
}

# pip_install NAME ENVIRONMENT REQUIREMENT
pip_install() {
	"$CACHE/$2/bin/python" -m venv --system-site-packages --without-pip "$work/$1"
	"$work/$1/bin/python" -m pip install -q --no-index --no-build-isolation "$3"
}

# npm_install NAME PACKAGE
npm_install() {
	mkdir "$work/$1"
	echo '{"type": "module"}' >"$work/$1/package.json"
	npm install --prefer-offline --prefix "$work/$1" "$2"
}

install_tarball() {
	(cd sdk/typescript && npm pack --silent --pack-destination "$work" >/dev/null)
	npm_install npm "$work"/assent-client-*.tgz
	cp -R sdk/typescript/test "$work/npm"
}

install_wheel() {
	python -m pip wheel -q --no-index --no-build-isolation --no-deps --wheel-dir "$work" sdk/python
	pip_install langgraph langgraph "$(echo "$work"/*.whl)[langgraph]"
	pip_install openai-agents openai-agents "$(echo "$work"/*.whl)[openai-agents]"
}

# The repository is a new one, so that it has the changes that are not committed yet.
install_from_git() {
	local repository=(git --git-dir "$work/assent.git" --work-tree . -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false)
	git init -q --bare "$work/assent.git"
	"${repository[@]}" add --all
	"${repository[@]}" commit -q --no-verify --message "Copy the working tree"
	pip_install pip-git langgraph "git+file://$work/assent.git#subdirectory=sdk/python"
	npm_install npm-git "git+file://$work/assent.git"
	# The root's package.json must offer all that the package's own does.
	(cd "$work/npm-git" && node --eval 'for (const part of Object.keys(require("../npm/node_modules/assent-client/package.json").exports)) import("assent-client" + part.slice(1))')
}

run_tests() {
	make_work_folder
	install_tarball
	install_wheel
	install_from_git
	SDK_TEST_DIR=$work go test -tags sdk -count 1 -run 'InSDKs|Python|TypeScript|Guides' "$@" ./approval/client ./sdk/sdktest
}

# The Claude Agent SDK starts Claude Code, which runs only where it can reach nothing real.
run_claude_tests() {
	: "${system_node:?install Node.js 20 or later, then run this again}"
	make_work_folder
	install_tarball
	mkdir "$work/built"
	go build -o "$work/built/assent" ./cmd/assent
	go test -c -tags sdk,agents -o "$work/built/agenttest" ./sdk/sdktest
	local as_root=()
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" env -i PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin \
		unshare --net --mount --pid --fork --kill-child --mount-proc \
		bash gate/agenttest/sandbox.sh "$CACHE/node" "$work/built" "$system_node" \
		-installed "/home/agents/${work##*/}" -test.run Claude "$@" </dev/null
}

case ${1-} in
lint) command=lint ;;
test) command=run_tests ;;
claude) command=run_claude_tests ;;
*) echo "usage: sdk/check.sh lint|test|claude [flags]" >&2 && exit 2 ;;
esac
shift

cached langgraph from_conda "${LANGGRAPH[@]}"
cached openai-agents from_conda "${OPENAI_AGENTS[@]}"
cached node from_npm "${NPM[@]}"
rm -rf sdk/typescript/node_modules
ln -s "$CACHE/node/node_modules" sdk/typescript/node_modules
"$command" "$@"
