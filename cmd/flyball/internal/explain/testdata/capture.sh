#!/bin/sh
# Captures the logs, traces and recordings here from real runs. Use an idle machine.
# version1.jsonl is not among them: it stays as that version of the format wrote it.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
go build -trimpath -o "$work/specimen" ./specimen
export GOMAXPROCS=2

for kind in cpu gc sleep threads; do
	GODEBUG=schedtrace=50,gctrace=1 "$work/specimen" -for 600ms $kind 2>$kind.log
	GODEBUG=schedtrace=50,gctrace=1,scheddetail=1 "$work/specimen" -for 400ms $kind 2>&1 | gzip -9 >$kind.detail.gz
done
for kind in serial mutex; do
	GODEBUG=schedtrace=20 "$work/specimen" -for 400ms $kind 2>$kind.log
done
for kind in cpu pool serial gc sleep http threads mutex pair tally producer funnel; do
	"$work/specimen" -for 200ms -trace "$work/trace" $kind
	gzip -9 <"$work/trace" >$kind.trace.gz
done
"$work/specimen" -for 300ms -trace "$work/trace" dependency
gzip -9 <"$work/trace" >dependency.trace.gz
for kind in loop memory dependency refusals capped trickle pipeline source consumer; do
	FLYBALL_RECORD="$work/$kind" "$work/specimen" -for 1s $kind
	gzip -9 <"$work/$kind" >$kind.jsonl.gz
done
