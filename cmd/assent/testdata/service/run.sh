#!/bin/bash
# Builds the .deb and the service's tests, and runs them on a Debian that boots in namespaces of its own.
# Arguments go to the test binary:  make test-service ARGS='-test.run Adopt -test.v'
set -euo pipefail
cd "$(dirname "$0")/../../../.."

packages=systemd,systemd-sysv,dbus,sudo,postgresql-15,git,openssl,procps,bsdutils,bash-completion,zsh,fish,rpm
system=${XDG_CACHE_HOME:-$HOME/.cache}/assent-service/bookworm-$(cksum <<<"$packages" | cut -d' ' -f1)
as_root=(env PATH=/usr/sbin:/usr/bin:/sbin:/bin)
[ "$EUID" = 0 ] || as_root=(sudo "${as_root[@]}")

if [ ! -e "$system" ]; then
	mkdir -p "${system%/*}"
	"${as_root[@]}" rm -rf --one-file-system "$system.draft"
	"${as_root[@]}" unshare --mount --pid --fork --kill-child --mount-proc \
		debootstrap --variant=minbase --include="$packages" bookworm "$system.draft" >"$system.log" ||
		{ echo "test-service needs Linux with debootstrap; see $system.log" >&2; exit 2; }
	"${as_root[@]}" mv "$system.draft" "$system"
fi

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
chmod 755 "$built"
mkdir -p "$built/cmd/assent" "$built/docs"
DIST_PARENT=$built cmd/assent/dist.sh v0.0.1 "linux/$(go env GOARCH)" >/dev/null
cp "$built"/dist/*.deb "$built/assent.deb"
cp "$built"/dist/*.rpm "$built/assent.rpm"
tar -xzf "$built"/dist/*.tar.gz -C "$built" --strip-components 1
CGO_ENABLED=0 go test -c -trimpath -tags service -o "$built/service.test" ./cmd/assent

"${as_root[@]}" bash cmd/assent/testdata/service/boot.sh "$system" "$built" \
	env --chdir /mnt/cmd/assent ASSENT_TEST_BINARY=/mnt/assent /mnt/service.test \
	-test.run '^TestInstalled' -test.parallel 1 -test.timeout 20m "$@" </dev/null
