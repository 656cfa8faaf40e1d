#!/usr/bin/env bash
# The command as a shell sees it: exit codes, and which stream gets what.   command_line.sh PROGRAM
set -uo pipefail
pgsim=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0

# expect CODE STREAM FRAGMENT ARGUMENT...
expect() {
  local code=$1 stream=$2 fragment=$3
  shift 3
  "$pgsim" "$@" >"$scratch/out" 2>"$scratch/err"
  local actual=$?
  if [ "$actual" != "$code" ] || ! grep -qF -- "$fragment" "$scratch/$stream" || grep -q $'\x1b' "$scratch/out"; then
    echo "FAILED: pgsim $* gave $actual, not $code with '$fragment' on std$stream and no colour"
    cat "$scratch/out" "$scratch/err"
    failures=$((failures + 1))
  fi
}

good=scenarios/zero_resource.json
echo '{"nodes": [{"name": "a", "resources": {}}], "steps": [{"op": "task", "name": "t"}]}' >"$scratch/stuck.json"
echo '{"nodes": [{"name": "a", "resources": {}}], "steps": [{"op": "tsak"}]}' >"$scratch/bad.json"
echo '{"horizon": 1, "nodes": [{"name": "a", "resources": {"CPU": 1}}],
       "steps": [{"op": "task", "name": "t", "count": 2, "duration": 9}]}' >"$scratch/slow.json"
cp scenarios/clusters/raycluster.yaml "$scratch"
echo '{"cluster": "raycluster.yaml", "steps": [{"op": "train", "name": "j", "num_workers": 32, "use_gpu": true}]}' >"$scratch/named.json"
echo '{"nodes": [{"name": "a", "instance_type": "mine.large"}], "steps": [{"op": "task", "name": "t", "num_gpus": 3}]}' >"$scratch/typed.json"
printf 'name,vcpu,ram_gib,gpu_count,accelerator_type\nmine.large,8,10,3,T4\n' >"$scratch/types.csv"

expect 0 out 'always  named' check "$scratch/named.json"
expect 0 out 'memory 0 of 6.16 GiB' run "$scratch/typed.json" --instance-types "$scratch/types.csv"
expect 2 err 'nodes[0].instance_type: unknown instance type' run "$scratch/typed.json"
expect 0 out 'pass  zero_resource' run "$good"
expect 0 out '"verdict":"always"' check --format json - <"$good"
expect 0 out '"fits":true' fit "$good" --format json
expect 0 out '<testcase classname="scenarios/zero_resource.json"' run "$good" --format junit
expect 1 out "replay: pgsim run $good --bug zero-resource-ignores-group --replay" run --bug zero-resource-ignores-group "$good"
expect 3 out 'unknown  slow' run "$scratch/slow.json"
expect 1 out '3 scenarios: 1 pass, 1 unknown, 1 fail' run "$good" "$scratch/slow.json" "$scratch/stuck.json"
expect 2 err 'bad.json:1:62: steps[0].op: unknown op "tsak"; did you mean "task"?' run "$scratch/bad.json" "$scratch/stuck.json"
expect 2 out 'fail  stuck' run "$scratch/bad.json" "$scratch/stuck.json"
expect 2 err 'cannot read it' run "$scratch/absent.json"
expect 2 err 'give a job file or a scenario' check
expect 2 err 'unknown command "chek"' chek "$good"
expect 2 err '--seed' run "$good" --seed -1
expect 0 out '"name":"gpu","count":4' import scenarios/clusters --format json
expect 1 out 'give each node of group gpu 26 CPUs' check --cluster scenarios/clusters/raycluster.yaml --job verl nnodes=4 n_gpus_per_node=8
expect 0 out 'modelling Ray 2.61' --version

if "$pgsim" run "$good" >/dev/full 2>/dev/null; then
  echo "FAILED: a full disk passed"
  failures=$((failures + 1))
fi
[ "$failures" = 0 ]
