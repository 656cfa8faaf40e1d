#!/usr/bin/env bash
# Writes Horovod's host files, and runs the script as Horovod would.
set -euo pipefail
pgsim=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

same() {
  diff -u <(printf '%s' "$1") - || { echo "FAILED at line ${BASH_LINENO[0]}" >&2 && exit 1; }
}

"$pgsim" run scenarios/devices/occupy_gpus.json --write-hosts "$scratch/new/folder" >/dev/null
cd "$scratch/new/folder"
same $'192.0.2.1:[1, 2, 3, 0]\n192.0.2.2:[0, 1]\n' <dict_training.txt
same $'echo 192.0.2.1:4\necho 192.0.2.2:2\n' <discover_hosts.sh
sh -c ./discover_hosts.sh | same $'192.0.2.1:4\n192.0.2.2:2\n'
find . -type f | sort | same $'./dict_training.txt\n./discover_hosts.sh\n'

# Any job has host files, with the ids of the machine; a shared GPU is one slot.
"$pgsim" run - --write-hosts . >/dev/null <<'SCENARIO'
{"nodes": [{"name": "a", "resources": {"CPU": 4}, "env": {"CUDA_VISIBLE_DEVICES": "6,4"}}],
 "steps": [{"op": "actor", "name": "halves", "count": 2, "num_gpus": 0.5}, {"op": "actor", "name": "w", "num_gpus": 1}]}
SCENARIO
same $'a:[6, 4]\n' <dict_training.txt

"$pgsim" run - --write-hosts . >/dev/null <<'SCENARIO'
{"nodes": [{"name": "$(touch ran); `touch ran` 'q\" \\n\\c *", "resources": {"CPU": 1, "GPU": 1}},
           {"name": "-n ~é", "resources": {"CPU": 1, "GPU": 2}}],
 "steps": [{"op": "actor", "name": "two", "num_gpus": 2}, {"op": "actor", "name": "one", "num_gpus": 1}]}
SCENARIO
for shell in sh bash; do
  "$shell" discover_hosts.sh | same $'-n ~é:2\n$(touch ran); `touch ran` \'q" \\n\\c *:1\n'
done
[ ! -e ran ]

# An id that the format cannot hold leaves the old files as they were.
cp discover_hosts.sh before
status=0
"$pgsim" run - --write-hosts . >/dev/null 2>errors <<'SCENARIO' || status=$?
{"nodes": [{"name": "a", "resources": {"CPU": 1}, "env": {"CUDA_VISIBLE_DEVICES": "GPU-8f2a"}}],
 "steps": [{"op": "actor", "name": "w", "num_gpus": 1}]}
SCENARIO
[ "$status" = 2 ]
grep -q 'takes only indexes of GPUs' errors
cmp before discover_hosts.sh
