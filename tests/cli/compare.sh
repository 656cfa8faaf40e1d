#!/usr/bin/env bash
# pgsim compare as a shell sees it: its flags, its files and its exit codes.   compare.sh PROGRAM
set -euo pipefail
pgsim=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAILED at line $LINENO"' ERR

# refused FRAGMENT ARGUMENT...
refused() {
  local fragment=$1 code=0
  shift
  "$pgsim" compare "$@" >"$scratch/out" 2>"$scratch/err" || code=$?
  [ "$code" = 2 ] && grep -qF -- "$fragment" "$scratch/err"
}

few=(--policy 'best-fit,fgd' --seeds 1 --seed 7 --format csv)
"$pgsim" compare --generate 100 --load 20 "${few[@]}" --write-workload "$scratch/mine" --plot "$scratch/load.svg" >"$scratch/first"
[ "$(cut -d, -f2 "$scratch/first" | xargs)" = "policy ray best-fit fgd" ]
grep -q '>fgd</text>' "$scratch/load.svg"

saved=(--nodes "$scratch/mine/nodes.csv" --tasks -)
"$pgsim" compare "${saved[@]}" "${few[@]}" <"$scratch/mine/tasks.csv" >"$scratch/again"
diff <(cut -d, -f2- "$scratch/first") <(cut -d, -f2- "$scratch/again")

cluster=(--cluster scenarios/clusters/raycluster.yaml --policy ray --seeds 1 --format json)
"$pgsim" compare "${cluster[@]}" --job train num_workers=4 use_gpu=true | grep -q '"placed":1,'
"$pgsim" compare "${cluster[@]}" --set gpu.count=2 --generate 50 | grep -q '"placed":50,'

refused "--generate" --write-workload "$scratch/none"
refused "pick it with --only" scenarios/zero_resource.json scenarios/colocate_trainer.json --plot "$scratch/two.svg"
[ ! -e "$scratch/two.svg" ]
refused "$scratch/first/x.svg" scenarios/zero_resource.json --plot "$scratch/first/x.svg"
refused "empty" --generate 100 --load ""
refused "missing.csv" --nodes missing.csv --generate 100
