#!/usr/bin/env bash
# Makes the release archives of the last commit, and their checksums. Needs Go, and Git 2.29 or later.
#
#   scripts/release.sh FOLDER [OS/ARCH...]     by default Linux, macOS and Windows, on amd64 and arm64
#
# The version is the commit's tag, or else what git describe calls it.
set -euo pipefail
shopt -s nocaseglob

if (($# == 0)) || [[ $1 == -* ]]; then
  echo "usage: scripts/release.sh FOLDER [OS/ARCH...]" >&2
  exit 2
fi
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
(($#)) || set -- {linux,darwin,windows}/{amd64,arm64}
cd "$(dirname "$0")/.."

version=$(git describe --tags --always)
git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive --prefix=source/ HEAD | tar -x -C "$work"

# Where it finds a C compiler, Go would otherwise link Pebble with C, and so with this machine's libc.
export CGO_ENABLED=0 GOWORK=off

# licenses prints the terms of all the code that is linked in, which ask to go with it.
licenses() {
  local module dir file
  {
    echo "Go $(go env GOROOT)"
    go list -C "$work/source" -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/partita
  } | LC_ALL=C sort -u | while read -r module dir; do
    for file in "$dir"/{LICEN[CS]E,COPYING,NOTICE}*; do
      [[ ! -f $file ]] || printf '==== %s: %s\n\n%s\n\n' "$module" "${file##*/}" "$(<"$file")"
    done
  done
}

archives=()
for target; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name=partita-$version-$GOOS-$GOARCH program=$work/partita$(go env GOEXE)
  [[ $GOOS == windows ]] && archives+=("$name.zip") || archives+=("$name.tar.gz")
  go build -C "$work/source" -trimpath -buildvcs=false -o "$program" \
    -ldflags "-s -w -X github.com/partita-db/partita/internal/cli.release=$version" ./cmd/partita
  licenses >"$work/THIRD_PARTY_LICENSES"
  git -c tar.umask=022 archive --prefix="$name/" --add-file="$program" --add-file="$work/THIRD_PARTY_LICENSES" \
    -o "$out/${archives[${#archives[@]} - 1]}" HEAD README.md CHANGELOG.md LICENSE docs examples
done

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi | tee SHA256SUMS
