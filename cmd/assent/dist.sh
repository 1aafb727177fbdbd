#!/usr/bin/env bash
# Builds dist/ anew, with one archive for each OS/ARCH, a .deb and an .rpm for each Linux one, and SHA256SUMS.
# Run it through make dist. DIST_PARENT puts dist/ in another folder than the repository.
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

readonly nfpm_version=2.46.3
readonly nfpm=${XDG_CACHE_HOME:-$HOME/.cache}/assent-dist/nfpm-$nfpm_version/nfpm

# A package's version must begin with a digit. A tag's does after its v; a bare commit sorts before every release.
package_version=0.0.0+${version//[_-]/.}
if [[ $version =~ ^v?([0-9]+\.[0-9]+\.[0-9]+)-([0-9]+-g[0-9a-f]+.*|dirty)$ ]]; then # later than its tag, and no pre-release of it
	package_version=${BASH_REMATCH[1]}+${BASH_REMATCH[2]//[_-]/.}
elif [[ $version =~ ^v?([0-9]+\.[0-9]+\.[0-9]+[^_]*)$ ]]; then
	package_version=${BASH_REMATCH[1]}
fi

# package builds the .deb and the .rpm of the archive's folder $1, for the architecture $2.
package() {
	[[ -x $nfpm ]] || GOBIN=${nfpm%/*} go install "github.com/goreleaser/nfpm/v2/cmd/nfpm@v$nfpm_version"
	gzip -9n <cmd/assent/packaging/assent.1 >"$stage/assent.1.gz"
	for format in deb rpm; do
		STAGE=$stage ARCHIVE=$stage/$1 ARCH=$2 VERSION=$package_version \
			"$nfpm" package --config cmd/assent/packaging/nfpm.yaml --packager $format --target "$stage/dist/$1.$format" >/dev/null
	done
}

for target; do
	os=${target%/*} arch=${target#*/}
	name=assent_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -X main.version=$version" -o "$stage/$name/" ./cmd/assent
	cp -R README.md CHANGELOG.md docs "$stage/$name/"
	rm "$stage/$name"/docs/*_test.go
	chmod -R u=rwX,go=rX "$stage/$name"
	if [[ $os == windows ]]; then
		(cd "$stage" && zip -qr "dist/$name.zip" "$name")
	else
		tar -czf "$stage/dist/$name.tar.gz" -C "$stage" "$name"
	fi
	if [[ $os == linux ]]; then
		package "$name" "$arch"
	fi
done

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256) # macOS
(cd "$stage/dist" && "${checksum[@]}" assent_* >SHA256SUMS)

cd "${DIST_PARENT:-.}"
rm -rf dist # only now, so that a failed build loses nothing
mv "$stage/dist" dist
cat dist/SHA256SUMS
