#!/usr/bin/env bash
# Remakes docs/report.png from the HTML report of the likes example. Needs Go and Chromium.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
{
  go run ./cmd/partita design examples/likes/likes.cql --format html
  echo '<style>header, #diagram h3, #diagram .cards { display: none } body { padding-top: 0 } h2 { margin-top: 16px }</style>'
} >"$work/report.html"

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --hide-scrollbars --user-data-dir="$work")
((EUID)) || flags+=(--no-sandbox) # or it will not start as root
chromium "${flags[@]}" --window-size=1200,779 --screenshot=docs/report.png "file://$work/report.html"
