#!/bin/bash
# Builds this package's tests and runs them where the agents can reach nothing real.
# Arguments go to the test binary:  gate/agenttest/run.sh -test.run Push/codex -test.v
set -euo pipefail

agents=(@anthropic-ai/claude-code@2.1.328 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102 opencode-ai@1.19.5)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/assent/agents
cd "$(dirname "$0")/../.."

for program in npm node git ip unshare setpriv script; do
  PATH=$PATH:/usr/sbin command -v "$program" >/dev/null ||
    { echo "test-agents needs Linux with $program; see docs/development.md" >&2; exit 2; }
done

# No install script runs, so nothing of the agents' executes outside the sandbox.
if [ "$(cat "$cache/versions" 2>/dev/null)" != "${agents[*]}" ]; then
  npm install --prefix "$cache" --ignore-scripts --no-audit --no-fund --save-exact "${agents[@]}"
  echo "${agents[*]}" >"$cache/versions"
fi

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
go build -o "$built/assent" ./cmd/assent
go test -c -tags agents -o "$built/agenttest" ./gate/agenttest

as_root=()
[ "$EUID" = 0 ] || as_root=(sudo)
"${as_root[@]}" env -i PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin \
  unshare --net --mount --pid --fork --kill-child --mount-proc \
  bash gate/agenttest/sandbox.sh "$cache" "$built" "$(command -v node)" -test.timeout 20m "$@" </dev/null
