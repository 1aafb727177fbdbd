#!/usr/bin/env bash
# Builds dist/ anew, with one archive for each OS/ARCH, and SHA256SUMS. Run it through make dist.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly version=${1-}
if [[ $# -lt 2 || ! $version =~ ^[A-Za-z0-9][A-Za-z0-9.+_-]*$ ]]; then
	echo "name a version, in letters, digits and .+_- and a target: make dist VERSION=v1.0.0 TARGETS=linux/amd64" >&2
	exit 2
fi
shift

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/dist"

for target; do
	os=${target%/*} arch=${target#*/}
	name=assent_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -X main.version=$version" -o "$stage/$name/" ./cmd/assent
	cp -R README.md CHANGELOG.md docs "$stage/$name/"
	rm "$stage/$name"/docs/*_test.go
	if [[ $os == windows ]]; then
		(cd "$stage" && zip -qr "dist/$name.zip" "$name")
	else
		tar -czf "$stage/dist/$name.tar.gz" -C "$stage" "$name"
	fi
done

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256) # macOS
(cd "$stage/dist" && "${checksum[@]}" assent_* >SHA256SUMS)

rm -rf dist # only now, so that a failed build loses nothing
mv "$stage/dist" dist
cat dist/SHA256SUMS
