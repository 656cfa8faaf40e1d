#!/usr/bin/env bash
# pgsim pack as a shell sees it: flags, files, streams and exit codes.   pack.sh PROGRAM
set -euo pipefail
pgsim=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAILED on line $LINENO"' ERR
cd "$scratch"

printf '%s\n' sn,cpu_milli,memory_mib,gpu a,32000,1024,8 b,16000,1024,2 >nodes.csv
printf '%s\n' cpu_milli,memory_mib,num_gpu,gpu_milli 4000,1,1,1000 2000,1,1,300 >one.csv
printf '%s\r\n' 'NUM_GPU;gpu_milli;cpu_milli;memory_mib' '1;1000;4000;1' '1;300;2000;1' >two.csv
pack() { "$pgsim" pack --nodes nodes.csv --seeds 2 "$@"; }

# A folder stands for its traces, and the same tasks give the same figures however they were saved.
pack --tasks . --policy fgd,ray --format csv --plot plot.svg >whole.out
[ "$(cut -d, -f1,2 whole.out | xargs)" = "trace,policy one,fgd one,ray two,fgd two,ray" ]
[ "$(sed -n 's/^one//p' whole.out)" = "$(sed -n 's/^two//p' whole.out)" ]
grep -q 'two: ray' plot.svg
for shard in 1 2 3; do
  pack --tasks one.csv two.csv --policy fgd --policy ray --format csv --shard "$shard/3"
done | cmp - whole.out
pack --tasks - --policy lookahead --format json <one.csv | grep -q '"policy":"lookahead".*"alloc130_mean":'

# refuses FRAGMENT ARGUMENT...
refuses() {
  local fragment=$1 code=0
  shift
  pack "$@" >out 2>err || code=$?
  [ "$code" = 2 ] && [ ! -s out ] && grep -qF -- "$fragment" err
}
refuses 'write I/N' --tasks one.csv --shard 1
refuses 'I from 1 to N' --tasks one.csv --shard 0/4
refuses 'missing.csv' --tasks one.csv missing.csv --plot never.svg
[ ! -e never.svg ]
