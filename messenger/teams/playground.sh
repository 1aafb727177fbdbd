#!/bin/bash
# Runs the playground's test where there is no network but loopback. Every process ends with the run.
# make test-teams-playground installs the packages, and calls this.
set -euo pipefail
cd "$(dirname "$0")"

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
go test -c -tags teams -o "$built/test" .
mkdir "$built/home"

as_root=()
[ "$EUID" = 0 ] || as_root=(sudo)
"${as_root[@]}" env -i PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin \
  unshare --net --pid --fork --kill-child --mount-proc \
  bash -c 'ip link set lo up && "$@"; exit $?' sandbox \
  setpriv --reuid "$EUID" --regid "$(id -g)" --clear-groups \
  env HOME="$built/home" PATH="$PATH" TEAMS_PACKAGES="$TEAMS_PACKAGES" CHROMIUM="${CHROMIUM:-}" SCREENSHOT="${SCREENSHOT:-}" \
  "$built/test" -test.run Playground "$@" </dev/null
