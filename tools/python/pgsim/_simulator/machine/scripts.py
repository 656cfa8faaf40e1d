"""Runs a command line of Python's as the current process's main program."""

from __future__ import annotations

import builtins
import os
import runpy
import sys
from types import ModuleType

from . import system, threads
from .errors import BadInput


def run_main(words: list[str]) -> tuple[int, BaseException | None]:
    """For the words after `python`. Returns the exit status, and what was raised."""
    try:
        _execute(words)
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return leaving.code or 0, leaving
        print(leaving.code, file=sys.stderr)
        return 1, leaving
    except BadInput as error:
        return 2, error
    except BaseException as error:
        shown = error.__traceback__
        while shown is not None and shown.tb_frame.f_code.co_filename == __file__:
            shown = shown.tb_next
        sys.excepthook(type(error), error.with_traceback(shown), shown)
        return 1, error
    return 0, None


def wind_down() -> None:
    threads.join_at_exit()
    system.run_exit_hooks()


def _execute(words: list[str]) -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    first = words[0]
    sys.argv = words[1:] if first == "-m" else [first, *words[2:]] if first == "-c" else list(words)
    if first == "-m":
        sys.path.insert(0, os.getcwd())
        vars(runpy)["_run_module_as_main"](words[1])
        return
    source: str | bytes
    if first in ("-", "-c"):
        sys.path.insert(0, "")
        name, source = "<script>", sys.stdin.read() if first == "-" else words[1]
    else:
        name = main.__file__ = os.path.abspath(first)
        sys.path.insert(0, os.path.dirname(os.path.realpath(first)))
        with open(first, "rb") as file:
            source = file.read()
    exec(compile(source, name, "exec", dont_inherit=True), vars(main))
