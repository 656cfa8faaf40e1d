"""From a request to its results."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from ..machine.errors import BadInput
from ..machine.kernel import real_clock
from .play import Plan, Played, play
from .request import BAD_INPUT, FAULT, Request, Result
from .results import Composer
from .sampling import sample_runs
from .scratch import Scratch


class _FaultError(Exception):
    pass


def _checked(played: Played) -> Played:
    if played.bad_input:
        raise BadInput(played.bad_input)
    if played.fault:
        raise _FaultError(played.fault)
    return played


def _nodes_to_lose(request: Request, scratch: Scratch) -> Iterator[tuple[str, str]]:
    """One of each kind that has work in a run without a loss, with its part of the result's
    name.
    """
    if not request.kill_each_node:
        yield "", ""
        return
    used = _checked(play(request, Plan("-s1", is_silent=True), scratch)).used_nodes
    if not used:
        raise BadInput("nothing ran on any node but the head, and a cluster ends with its head")
    for kind in dict.fromkeys(used.values()):
        first, *others = (name for name, other in used.items() if other == kind)
        yield first, f"[kill {first}{f' or any of {len(others)} like it' if others else ''}]"


def _answer_one(request: Request, scratch: Scratch, lost_node: str, suffix: str) -> Result:
    began = real_clock()
    scratch.clear()
    first = _checked(play(request, Plan(request.replay or f"-s{request.seed}", lost_node), scratch))
    copies = f"[{request.copies} copies]" if request.copies > 1 else ""
    name = request.name + copies + suffix
    composer = Composer(request, name, scratch.path, scratch.keep_what_was_written(), began)
    if request.question == "run":
        return composer.of_run(first)
    if request.question == "expand":
        return composer.of_expansion(first)
    sample = sample_runs(request, lost_node, scratch, first, began)
    return (
        composer.of_check(sample)
        if not isinstance(sample, Played)
        else composer.of_run(_checked(sample))
    )


def _answer_all(request: Request) -> list[Result]:
    if request.copies > 1 and not request.has_cluster:
        raise BadInput("--copies needs a --cluster or --nodes for the copies to share")
    if request.question == "check" or request.kill_each_node:
        # Only one of many runs could read it.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    scratch = Scratch(request.scratch, (os.getcwd(), request.words))
    try:
        losses = [
            loss
            for loss in _nodes_to_lose(request, scratch)
            if not request.replay or request.replay.startswith(request.mark(loss[0]) + "-")
        ]
        if not losses:
            raise BadInput("the replay token is of another program, or of other arguments")
        return [_answer_one(request, scratch, *loss) for loss in losses]
    finally:
        scratch.close()


def answer(request: Request) -> list[Result]:
    try:
        return _answer_all(request)
    except BadInput as error:
        return [request.error_result(BAD_INPUT, str(error))]
    except _FaultError as error:
        print(error, file=sys.stderr)
        return [request.error_result(FAULT, str(error).strip().splitlines()[-1])]
