#!/usr/bin/env bash
# `pgsim import` reads its own output back, and a scenario holds its own overrides.   clusters.sh PROGRAM
set -euo pipefail
pgsim=$(realpath "$1")
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAILED at line $LINENO${source:+ for $source}"' ERR
cd "$scratch"

round_trip() {
  source=$*
  "$pgsim" import --format json "$@" >first.json 2>/dev/null
  "$pgsim" import --full "$@" >first.txt 2>/dev/null
  for saved in first.json first.txt; do "$pgsim" import --format json $saved | cmp - first.json; done
}
for file in "$root"/scenarios/clusters/* "$root"/tests/data/clusters/*.yaml "$root"/tests/data/clusters/snapshot.json; do
  round_trip "$file"
done
round_trip --nodes 0-8xp5.48xlarge,price=3,labels.zone=a --nodes 'head,4cpu,name=zentrale ü,fast disk=2'
source=

"$pgsim" import --nodes={1..40}cpu >cut.txt
("$pgsim" import cut.txt 2>&1 || true) | grep -q 'rows are missing'

# status WANTED WORD...
status() {
  local found=0
  "$pgsim" "${@:2}" >out 2>&1 || found=$?
  [ $found = "$1" ]
}
"$pgsim" import --nodes 2x8gpu,8cpu >nodes.txt
steps='steps: [{op: actor, name: a, num_gpus: 8, count: 3}]'
printf '%s\n' 'cluster: nodes.txt' 'set: {gpu.count: 3}' "$steps" >job.yaml
status 0 check job.yaml
status 1 check job.yaml --set gpu.count=2 --no-fixes
status 0 check job.yaml --nodes 1x8gpu,8cpu
printf '%s\n' 'cluster: nodes.txt' 'set: {gpus: {count: 3}}' "$steps" >job.yaml
status 2 check job.yaml
grep -q 'job.yaml:2:6: set: gpus.count=3: no group .* did you mean "gpu"' out
"$pgsim" import --format json "$root/tests/data/clusters/snapshot.json" >imported.json 2>/dev/null
status 1 check imported.json --no-fixes
grep -q 'loading, server and 2 more hold 1 each' out
status 2 snapshot
grep -q -- '--address is required' out
