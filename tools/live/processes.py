"""Watches and ends the processes of one play, which share a session. Linux only."""

import contextlib
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    session: int
    name: str
    runnable: bool


def find(pid: int) -> Process | None:
    """The process, unless it has exited."""
    try:
        head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
    except OSError:
        return None
    state, parent, _, session = tail.split()[:4]
    if state in "ZX":
        return None
    return Process(pid, int(parent), int(session), head.partition("(")[2], state in "RD")


def in_session(session: int) -> list[Process]:
    found = (find(int(entry)) for entry in os.listdir("/proc") if entry.isdigit())
    return [process for process in found if process and process.session == session]


def is_starting_worker(process: Process) -> bool:
    """A Ray worker shows its command line until it has connected and taken a `ray::` title."""
    try:
        command = Path(f"/proc/{process.pid}/cmdline").read_bytes().split(b"\0")
    except OSError:
        return False
    return any(word.endswith(b"/default_worker.py") and b" " not in word for word in command)


def kill(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def end_session(session: int) -> None:
    """Kills every process of the session but the caller, and waits until they are gone."""
    while others := [process for process in in_session(session) if process.pid != os.getpid()]:
        for process in others:
            kill(process.pid)
        time.sleep(0.02)
