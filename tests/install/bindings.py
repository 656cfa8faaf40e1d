"""Fails if the wheel's code and other code in one process use a symbol of each other's.

Ray's is loaded for the whole process, so it comes first, as in a simulated program.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

PROGRAM = "import ray, pyarrow, pgsim, sys; assert pgsim.fit(sys.argv[1]).passed"
BINDING = re.compile(r"binding file (\S+) \[0\] to (\S+) \[0\]: \w+ symbol `([^']+)'")
COMMON = re.compile(
    r"ld-linux.*|lib(c|m|mvec|dl|rt|pthread|gcc_s)\.so.*|(lib)?python[\d.]*(\.so.*)?"
)


def is_pgsims(file):
    path = Path(file)
    return path.parent.name in ("pgsim", "pgsim.libs") and not COMMON.fullmatch(path.name)


log = subprocess.run(
    [sys.executable, "-c", PROGRAM, sys.argv[1]],
    env={**os.environ, "LD_DEBUG": "bindings", "LD_BIND_NOW": "1"},
    stderr=subprocess.PIPE,
    text=True,
    check=True,
).stderr
bindings = BINDING.findall(log)
for library in "_raylet", "libarrow", "/libstdc++", "pgsim-libstdc++", "pgsim-libCbcSolver":
    assert any(library in user for user, _, _ in bindings), f"{library} was not loaded"
crossings = [
    (user, owner, symbol)
    for user, owner, symbol in bindings
    if is_pgsims(user) != is_pgsims(owner) and not COMMON.fullmatch(Path(owner).name)
]
assert not crossings, f"{len(crossings)} symbols cross, such as {crossings[:5]}"
print(f"none of {len(bindings)} symbols crosses")
