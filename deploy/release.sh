#!/bin/sh
# Builds release archives, and their checksums, in dist/ or in the folder that DIST names.
set -eu

case "${1:-}" in
"" | -* | *[!0-9A-Za-z.+_-]*)
  echo "usage: $0 VERSION [OS/ARCH...], such as: $0 v1.2.3 linux/amd64" >&2
  exit 2
  ;;
esac
version=$1
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

dist=${DIST:-$(dirname "$0")/../dist}
mkdir -p "$dist"
dist=$(cd "$dist" && pwd)
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The caller's own flags come last, and so win.
GOFLAGS="-trimpath $(go env GOFLAGS)"
export GOFLAGS

for target in "$@"; do
  name=aggsvc-$version-${target%/*}-${target#*/}
  CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} \
    go build -ldflags "-s -w -X aggsvc/internal/cli.Version=$version" -o "$work/$name/" ./cmd/aggsvc
  # Only what is committed, so that no local state or secret is shipped.
  git archive HEAD -- '*.md' docs configs ':!*.go' ':!*/testdata/*' | tar -x -C "$work/$name"
  tar -czf "$dist/$name.tar.gz" -C "$work" "$name"
  echo "$dist/$name.tar.gz"
done

cd "$dist"
shasum -a 256 "aggsvc-$version"-*.tar.gz >"aggsvc-$version.sha256"
