#!/usr/bin/env bash
# `pgsim example` gives every file of scenarios/, in a form that works with no checkout.   example.sh PROGRAM
set -euo pipefail
pgsim=$(realpath "$1")
scenarios=$PWD/scenarios
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAILED at line $LINENO${name:+ for $name}"' ERR
cd "$scratch"

"$pgsim" example >list
[ "$(wc -l <list)" = "$(find "$scenarios" -name '*.json*' -o -name '*.y*ml' -o -name '*.sh' | wc -l)" ]
grep -qE '^gpu_deadlock +A parent task and its child deadlock on one GPU\.$' list
while read -r name description; do
  [ -n "$description" ]
  file=$(echo "$scenarios/$name".*)
  "$pgsim" example "$name" >"example.${file##*.}"
  cmp "example.${file##*.}" "$file"
  case $name in
    clusters/*) "$pgsim" import "example.${file##*.}" >/dev/null ;;
    *) "$pgsim" expand "example.${file##*.}" >/dev/null ;;
  esac
done <list

for name in raycluster raycluster.yaml scenarios/clusters/raycluster.yaml; do
  "$pgsim" example $name | cmp - "$scenarios/clusters/raycluster.yaml"
done

# refused NAME FRAGMENT
refused() {
  local code=0
  "$pgsim" example "$1" >out 2>err || code=$?
  [ $code = 2 ] && [ ! -s out ] && grep -qF -- "$2" err
}
refused gpu_dedlock 'did you mean "gpu_deadlock"?'
refused cluster.yaml 'no example is named "cluster.yaml"'
refused "" 'lists them'
