"""Calls a function in a copy of this process. Python's state cannot be copied in any other way."""

from __future__ import annotations

import ctypes
import faulthandler
import os
import pickle
import select
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from ..machine.kernel import real_clock, real_exit, real_sleep
from ..machine.system import real_kill, real_signal

_PR_SET_PDEATHSIG = 1

Reply = Callable[[Any], NoReturn]


class NoReplyError(Exception):
    """The copy crashed, or held on to Python's own lock until its time was up."""

    def __init__(self, cause: str, stacks: str, timed_out: bool) -> None:
        super().__init__(cause)
        self.stacks, self.timed_out = stacks, timed_out


def in_a_copy(body: Callable[[Reply], object], seconds: float | None, is_silent: bool) -> Any:
    """Returns what the body gives to its argument, which any of its threads may call."""
    sys.stdout.flush()
    sys.stderr.flush()
    reading, writing = os.pipe()
    with tempfile.TemporaryFile("w+") as stacks, open(reading, "rb", buffering=0) as pipe:
        child = os.fork()
        if child == 0:
            _be_the_copy(body, writing, stacks.fileno(), is_silent)
        os.close(writing)
        data, timed_out = _read(pipe, seconds)
        if timed_out:
            real_kill(child, signal.SIGUSR2)
            real_sleep(0.3)
            real_kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if data and not timed_out:
            return pickle.loads(data)
        stacks.seek(0)
        raise NoReplyError(
            signal.Signals(-status).name if status < 0 else f"status {status}",
            stacks.read(),
            timed_out,
        )


def _read(pipe: Any, seconds: float | None) -> tuple[bytes, bool]:
    """A subprocess may keep the pipe open, so the reply says how long it is."""
    end, data = None if seconds is None else real_clock() + seconds, bytearray()
    while len(data) < 8 or len(data) < 8 + int.from_bytes(data[:8], "little"):
        if not select.select([pipe], [], [], None if end is None else max(0.0, end - real_clock()))[
            0
        ]:
            return b"", True
        if not (part := pipe.read(1 << 20)):
            return b"", False
        data += part
    return bytes(data[8:]), False


def _be_the_copy(
    body: Callable[[Reply], object], pipe: int, stacks: int, is_silent: bool
) -> NoReturn:
    def reply(value: Any) -> NoReturn:
        data = pickle.dumps(value)
        with open(pipe, "wb") as file:
            file.write(len(data).to_bytes(8, "little") + data)
        real_exit(0)

    try:
        end_with_parent()
        faulthandler.enable(stacks)
        faulthandler.register(signal.SIGUSR2, stacks)
        if is_silent:
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in range(3):
                os.dup2(nowhere, stream)
        body(reply)
    except BaseException:
        os.write(stacks, traceback.format_exc().encode(errors="replace"))
    real_exit(4)


def end_with_parent() -> None:
    real_signal(signal.SIGINT, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
