"""The Python side of the command: it reads a request from a socket, and writes the results back."""

from __future__ import annotations

import json
import os
import sys
from typing import NoReturn

from .machine import guard
from .machine.errors import BadInput
from .machine.kernel import real_exit
from .runs import forks, setup
from .runs.request import BAD_INPUT, Request, Result

_PYTEST_USAGE_ERROR = 4


def _answer(request: Request) -> list[Result]:
    try:
        if request.program and not os.path.isfile(request.program):
            raise BadInput("there is no such file")
        setup.prepare(request)
    except BadInput as error:
        return [request.error_result(BAD_INPUT, str(error))]
    # It imports Ray, which must find the simulated machine in place.
    from .runs import answers

    return answers.answer(request)


def _run_suite(request: Request, arguments: list[str]) -> NoReturn:
    try:
        setup.prepare(request)
        from . import testing

        testing.run_suite(request, arguments)
    except BadInput as error:
        print(f"ERROR: {error}", file=sys.stderr)
        real_exit(_PYTEST_USAGE_ERROR)


def main(words: list[str], preload: str) -> NoReturn:
    guard.preload = preload
    if words[:1] == ["pytest"]:
        _run_suite(Request(**json.loads(words[1])), words[2:])
    if not words or not words[0].isdigit():
        sys.exit("pgsim starts this by itself; try: pgsim run PROGRAM.py")
    forks.end_with_parent()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with open(int(words[0]), "rb", closefd=False) as channel:
        request = Request(**json.load(channel), program=words[1], arguments=words[2:])
    with open(int(words[0]), "w") as reply:
        json.dump(_answer(request), reply)
    real_exit(0)
