"""The command `pgsim` of a self-contained wheel.

The program itself must lie beside its libraries, and a wheel cannot know the way there from `bin`.
"""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_pgsim")
    os.execve(program, ["pgsim", *sys.argv[1:]], {**os.environ, "PGSIM_PYTHON": sys.executable})
