"""The scenario's own driver. It starts the cluster, plays the steps and keeps the clock.

Jobs and parents take each step in a turn, granted one at a time with the cluster at rest. That
gives every decision an up-to-date view, as pgsim assumes. A duration is a turn at a later time on
the scenario's clock, so it costs no real time.
"""

import json
import math
import os
import random
import shutil
import subprocess
import sys
import threading
import traceback
import uuid
from pathlib import Path

from live import processes, scenario
from live.errors import PlayError
from live.journal import Turn
from live.on_ray import calls, rest, script
from live.on_ray.cluster import LocalCluster
from live.on_ray.observer import Observer
from live.plan import BLOCKING, Action
from live.recording import Observation, Recording
from live.scenario import Json
from live.workspace import RECORDING, Workspace, open_workspace

_MAX_TURNS = 5000


class Conductor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._journal = workspace, workspace.journal
        self._rng = random.Random(workspace.plan.seed)
        self._cluster = LocalCluster(workspace.plan)
        observer = Observer(workspace, self._cluster.asked_to_drain)
        self._rest = rest.RestDetector(workspace, observer)
        self._dead_so_far: set[int] = set()
        self._node_was_lost = False

    def play(self) -> Json:
        source = self._workspace.source
        recording = Recording(source)
        self._rest.wait(rest.VIEWS_SECONDS)
        for step, together in zip(source["steps"], self._workspace.plan.script, strict=True):
            recording.add(step, self._play_step(together))
        if self._live_turns():
            began = self._journal.now
            seen = self._run_clock(until=math.inf)
            seconds = math.ceil(self._journal.now - began) + 1
            recording.add({"op": "advance", "seconds": seconds}, seen)
        return recording.scenario()

    def _play_step(self, together: list[Action]) -> Observation:
        for action in script.in_some_order(together, self._rng):
            if action.op in BLOCKING:
                continue
            self._rest.wait(rest.VIEWS_SECONDS)
            if action.op in script.CONDUCTOR_OPS:
                self._run_errand(script.errand_for(action))
            else:
                calls.perform(action, self._workspace)
            self._rest.disturb()
        advances = [scenario.amount(a.step["seconds"]) for a in together if a.op == "advance"]
        until = self._journal.now + max(advances, default=0)
        seen = self._run_clock(until)
        if advances:
            self._set_clock(until)
        return seen

    def _run_clock(self, until: float) -> Observation:
        seen = self._settle()
        while times := [turn.at for turn in self._live_turns() if turn.at <= until]:
            self._set_clock(min(times))
            seen = self._settle()
        return seen

    def _set_clock(self, now: float) -> None:
        self._journal.write("clock", now=now)
        self._journal.catch_up()

    def _settle(self) -> Observation:
        """Grants turns until none is due and the cluster is at rest."""
        while len(self._journal.granted) < _MAX_TURNS:
            seen = self._rest.wait(rest.VIEWS_SECONDS)
            if self._someone_died():
                seen = self._rest.wait(rest.DEATH_SECONDS)
            if not self._due_turns():
                is_waiting = any(facts["state"] == "PENDING" for facts in seen.things.values())
                quiet = rest.WAITING_WORK_SECONDS if is_waiting else rest.VIEWS_SECONDS
                seen = self._rest.wait(quiet, for_retries=True)
            if not (due := self._due_turns()):
                return seen
            self._grant(self._rng.choice(due))
        raise PlayError(f"the jobs and parents have not ended after {_MAX_TURNS} steps")

    def _someone_died(self) -> bool:
        """Whether a node, or a process that owned something, has ended since the last call."""
        owners = {made.owner_pid for made in self._journal.latest.values()}
        dead = {pid for pid in owners if not processes.find(pid)} - self._dead_so_far
        self._dead_so_far |= dead
        node_was_lost, self._node_was_lost = self._node_was_lost, False
        return node_was_lost or bool(dead)

    def _live_turns(self) -> list[Turn]:
        return [turn for turn in self._journal.turns.values() if processes.find(turn.pid)]

    def _due_turns(self) -> list[Turn]:
        return [turn for turn in self._live_turns() if turn.at <= self._journal.now]

    def _grant(self, turn: Turn) -> None:
        if turn.errand:
            self._run_errand(turn.errand)
        self._journal.write("granted", token=turn.token)
        self._rest.disturb()

    def _run_errand(self, step: Json) -> None:
        if step["op"] == "job":
            self._launch_job(step["name"])
        elif step["op"] == "add_node":
            for node in scenario.nodes(step):
                self._cluster.add(node)
        elif step["op"] == "kill_node":
            self._cluster.kill(step["name"])
            self._node_was_lost = True
        else:
            self._cluster.drain(step["name"], step.get("reason", "PREEMPTION"))
            self._node_was_lost = True

    def _launch_job(self, name: str) -> None:
        token = uuid.uuid4().hex
        self._journal.write("submitted", name=name, token=token)
        arguments = [self._workspace.folder, name, token, self._cluster.address]
        command = [sys.executable, "-m", "live.on_ray.job", *arguments]
        self._rest.starting_jobs[name] = subprocess.Popen(command, stdin=subprocess.DEVNULL).pid


def _leave(status: int) -> None:
    """Exits without Ray's own shutdown, which waits for work that never ends."""
    processes.end_session(os.getpid())
    os._exit(status)


def _leave_with_the_player(folder: str) -> None:
    os.read(sys.stdin.fileno(), 1)
    processes.end_session(os.getpid())
    shutil.rmtree(folder, ignore_errors=True)
    _leave(1)


def main(folder: str) -> None:
    threading.Thread(target=_leave_with_the_player, args=[folder], daemon=True).start()
    try:
        recording = Conductor(open_workspace(folder)).play()
        Path(folder, RECORDING).write_text(json.dumps(recording))
    except PlayError as error:
        print(error, file=sys.stderr)
        _leave(1)
    except Exception:
        traceback.print_exc()
        _leave(1)
    _leave(0)


if __name__ == "__main__":
    main(sys.argv[1])
