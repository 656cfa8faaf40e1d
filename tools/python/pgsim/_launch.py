"""Starts the process in which Ray programs run, with the guard library and a fixed hash seed.

It is also run as a script, so it imports nothing of the package until then.
"""

import contextlib
import ctypes
import os
import sys

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_GUARD = os.path.join(_PACKAGE, "_guard.so")
_OWN_PRELOAD = "PGSIM_LD_PRELOAD"  # What the variable held before the guard was added.
_ADDR_NO_RANDOMIZE = 0x0040000


def command() -> list[str]:
    return [sys.executable, os.path.abspath(__file__)]


def _start_again() -> None:
    # The loader splits its list at spaces and colons, which the package's path may have.
    guard = os.open(_GUARD, os.O_RDONLY)
    os.set_inheritable(guard, True)
    is_plain = not any(separator in _GUARD for separator in " :")
    others = os.environ[_OWN_PRELOAD] = os.environ.get("LD_PRELOAD", "")
    os.environ["LD_PRELOAD"] = (
        f"{others} {_GUARD if is_plain else f'/proc/self/fd/{guard}'}".strip()
    )
    os.environ.setdefault("PYTHONHASHSEED", "0")
    # The order of a set of objects follows their addresses. A container may refuse this.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).personality(_ADDR_NO_RANDOMIZE)
    os.execv(sys.executable, [*command(), *sys.argv[1:]])


def _find_the_package_first() -> None:
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [
        os.path.dirname(_PACKAGE),
        *(one for one in sys.path if os.path.realpath(one) != own_folder),
    ]


def main() -> None:
    if sys.argv[1:2] == ["snapshot"]:
        _find_the_package_first()
        from pgsim._snapshot import taking

        sys.exit(taking.main(*sys.argv[2:]))
    if _OWN_PRELOAD not in os.environ:
        _start_again()
    preload = os.environ.pop("LD_PRELOAD")
    if others := os.environ.pop(_OWN_PRELOAD):
        os.environ["LD_PRELOAD"] = others
    _find_the_package_first()
    from pgsim._simulator import entry

    del sys.path[0]
    entry.main(sys.argv[1:], preload)


if __name__ == "__main__":
    main()
