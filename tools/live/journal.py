"""The file through which the processes of one play tell each other what they did.

It is a file and not a Ray actor so that watching the cluster puts nothing on it.
"""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from live.scenario import Json

_POLL_SECONDS = 0.03


@dataclass
class Submission:
    """One call that made a group, work or a job. A parent that runs again makes a new one."""

    token: str
    owner_pid: int
    rejected: bool = False
    ray_id: str = ""
    pickled_handle: str = ""
    # Where its latest attempt started.
    pid: int | None = None
    node_id: str = ""
    gpu_ids: tuple[int, ...] = ()
    finished: bool = False
    failed: bool = False


@dataclass(frozen=True)
class Turn:
    """A job's or parent's request to go on, once the scenario's clock shows `at`."""

    token: str
    pid: int
    at: float
    # A step on nodes or jobs, which only the conductor can carry out.
    errand: Json | None


class Journal:
    def __init__(self, path: Path) -> None:
        self._writer = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._reader = os.open(path, os.O_RDONLY)
        self._unread = b""
        self._by_token: dict[str, Submission] = {}
        self.length = 0
        self.now = 0.0
        self.latest: dict[str, Submission] = {}
        self.turns: dict[str, Turn] = {}
        self.granted: set[str] = set()
        self.busy_pids: set[int] = set()
        # By process, the names in the `wait` step that it is in.
        self.waits: dict[int, list[str]] = {}
        self.crashes: list[str] = []

    def write(self, event: str, **fields: Any) -> None:
        """Appends in one system call, so that lines from different processes do not mix."""
        line = json.dumps({"event": event, "by": os.getpid(), **fields})
        os.write(self._writer, f"{line}\n".encode())

    def catch_up(self) -> None:
        while chunk := os.read(self._reader, 1 << 16):
            self._unread += chunk
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            self._apply(json.loads(line))
        self.length += len(lines)

    def wait_until(self, condition: Callable[[], bool]) -> None:
        self.catch_up()
        while not condition():
            time.sleep(_POLL_SECONDS)
            self.catch_up()

    def _submission(self, entry: Json) -> Submission:
        # Work can report its start before its owner has reported the call.
        return self._by_token.setdefault(entry["token"], Submission(entry["token"], entry["by"]))

    def _apply(self, entry: Json) -> None:
        pid = entry["by"]
        match entry["event"]:
            case "submitted" | "rejected":
                made = self.latest[entry["name"]] = self._submission(entry)
                made.owner_pid, made.rejected = pid, entry["event"] == "rejected"
                made.ray_id, made.pickled_handle = entry.get("ray_id", ""), entry.get("handle", "")
            case "started":
                made = self._submission(entry)
                made.pid, made.node_id, made.gpu_ids = pid, entry["node"], tuple(entry["gpus"])
                self.busy_pids.add(pid)
            case "finished":
                self._submission(entry).finished = True
            case "failed":
                self._submission(entry).failed = True
            case "asked":
                self.turns[entry["token"]] = Turn(entry["token"], pid, entry["at"], entry["errand"])
                self.waits.pop(pid, None)
                self.busy_pids.discard(pid)
            case "granted":
                self.granted.add(entry["token"])
                self.busy_pids.add(self.turns.pop(entry["token"]).pid)
            case "idle":
                self.busy_pids.discard(pid)
            case "waiting":
                self.waits[pid] = entry["names"]
                self.busy_pids.discard(pid)
            case "woke":
                self.waits.pop(pid, None)
                self.busy_pids.add(pid)
            case "clock":
                self.now = entry["now"]
            case "crashed":
                self.crashes.append(entry["error"])
            case other:
                raise ValueError(f"unknown journal event {other!r}")
