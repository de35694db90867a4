#!/usr/bin/env bash
# Draws sweep.png: a real sweep of the demo program, as headless Chromium shows its page.
set -euo pipefail
cd "$(dirname "$0")/.."
picture=$PWD/docs/sweep.png
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

go build -o "$dir" ./cmd/flyball ./cmd/flyball/internal/sweep/demo
cd "$dir"
./flyball sweep --counts 8,16,32,64,128,256 --runs 3 --html sweep.html -- ./demo

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --user-data-dir="$dir/profile"
  --host-resolver-rules='MAP * ~NOTFOUND' --hide-scrollbars --disable-lcd-text)
if ((EUID == 0)); then
  flags+=(--no-sandbox) # the sandbox refuses root
fi
chromium "${flags[@]}" --window-size=1240,790 --screenshot="$picture" "file://$dir/sweep.html"
