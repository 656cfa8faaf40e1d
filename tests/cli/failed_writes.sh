#!/usr/bin/env bash
# A full disk, a closed pipe or Ctrl-C leaves no part of a file, and never exit 0.   failed_writes.sh PROGRAM
set -uo pipefail
pgsim=$(realpath "$1")
source=$PWD
good=$source/scenarios/zero_resource.json
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/work" && cd "$scratch/work" || exit 1
failures=0

# same WHAT EXPECTED ACTUAL
same() {
  [ "$2" = "$3" ] && return
  echo "FAILED: $1: expected '$2', got '$3'"
  failures=$((failures + 1))
}
files() { find . -mindepth 1 -printf '%P\n' | sort | xargs; }
is_page() { grep -ci '</html>' "$1"; }

tables=(--nodes "$source/tests/fuzz/seeds/csv/nodes.csv" --tasks "$scratch/tasks.csv" --seeds 1)
printf 'name,cpu_milli,memory_mib,num_gpu,gpu_milli\nt,1000,1024,1,500\n' >"$scratch/tasks.csv"

full_disk() {
  "$pgsim" "$@" >/dev/full 2>"$scratch/err"
  same "a full disk for $*" "2 1" "$? $(grep -c 'cannot write.*No space left' "$scratch/err")"
}
for command in run check fit expand; do full_disk "$command" "$good"; done
full_disk run "$good" --format junit
full_disk import "$source/scenarios/clusters/raycluster.yaml"
full_disk pack "${tables[@]}"
full_disk size --cluster "$source/scenarios/clusters/raycluster.yaml" --job task
full_disk compare "$good" --seeds 1
full_disk example
full_disk schema
full_disk --version
full_disk run --help

# too_large FILE ARGUMENT...: the old file stays, and no draft.
too_large() {
  echo old >"$1"
  (ulimit -f 1 && "$pgsim" "${@:2}" "$1" >/dev/null 2>&1)
  same "a limit on the size of $1" "2 old $1" "$? $(cat "$1") $(files)"
  rm "$1"
}
too_large page.html run "$good" --html
too_large plot.svg compare "$good" --seeds 1 --plot
too_large plot.svg pack "${tables[@]}" --plot
(ulimit -f 1 && "$pgsim" run "$good" "$good" "$good" "$good" --full --format junit >"$scratch/report.xml" 2>/dev/null)
same "a report that is cut short" "2 0" "$? $(wc -c <"$scratch/report.xml")"

# The reader is gone before the writer starts.
mkfifo "$scratch/pipe"
closed_pipe() {
  # shellcheck disable=SC2094
  (exec 3<>"$scratch/pipe" >"$scratch/pipe" 3<&- && env "$1=PIPE" "$pgsim" run "$good" --html page.html 2>/dev/null)
  same "a closed pipe with $1" "$2 " "$? $(files)"
}
closed_pipe --default-signal 141
closed_pipe --ignore-signal 2

timeout --preserve-status -s INT 0.2 env --default-signal=INT "$pgsim" run "$good" - --html page.html <>"$scratch/pipe"
same "Ctrl-C" "130 " "$? $(files)"

"$pgsim" run "$good" --html absent/page.html >/dev/null 2>&1
same "a missing folder" "2 " "$? $(files)"
"$pgsim" run "$good" --html /dev/full >/dev/null 2>&1
same "a page on a full device" "2 c" "$? $(find /dev/full -printf %y)"
"$pgsim" run "$good" --html /dev/stdout >"$scratch/both"
same "a page on standard output" "0 1 1" "$? $(grep -c '^pass' "$scratch/both") $(is_page "$scratch/both")"

ln -s real.html link.html
"$pgsim" run "$good" --html link.html >/dev/null
same "a link to nothing yet" "0 real.html 1" "$? $(readlink link.html) $(is_page real.html)"
echo old >real.html && chmod 600 real.html
"$pgsim" run "$good" --html link.html >/dev/null
same "a link to a private file" "0 600 1 link.html real.html" "$? $(stat -c %a real.html) $(is_page real.html) $(files)"

cp "$good" first.json
"$pgsim" run --html first.json "$good" >/dev/null 2>&1
same "a scenario in the place of the page" "2 " "$? $(cmp "$good" first.json)"

[ "$failures" = 0 ]
