"""The scenario's own driver. It starts the cluster, plays the steps and keeps the clock.

Calls follow one another with no pause. For any other step, and for every step of a settled
scenario, jobs and parents ask for a turn, granted one at a time with the cluster at rest. A
duration is a turn at a later time on the scenario's clock, so it costs no real time.
"""

import contextlib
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

import ray

from live import processes, scenario
from live.errors import PlayError
from live.journal import Turn
from live.on_ray import calls, rest, script, waits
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
        self._death_may_be_unnoticed = False

    def play(self) -> Json:
        source = self._workspace.source
        steps, plan = source["steps"], self._workspace.plan
        recording = Recording(source, ray.__version__)
        is_hurried = [scenario.is_call(step) and not plan.settled for step in steps] + [False]
        self._rest.wait(rest.VIEWS_SECONDS)
        for position, (step, together) in enumerate(zip(steps, plan.script, strict=True)):
            self._play_step(together)
            if is_hurried[position] and is_hurried[position + 1]:
                recording.add_unobserved(step)
            else:
                recording.add(step, self._finish_step(together))
        if self._live_turns():
            began = self._journal.now
            seen = self._run_clock(until=math.inf)
            seconds = math.ceil(self._journal.now - began) + 1
            recording.add({"op": "advance", "seconds": seconds}, seen)
        return recording.scenario()

    def _play_step(self, together: list[Action]) -> None:
        settled = self._workspace.plan.settled
        for action in script.in_some_order(together, self._rng):
            if action.op in BLOCKING:
                if action.op == "wait" and not settled:
                    self._wait(action)
                continue
            if settled or action.op in script.CONDUCTOR_OPS:
                self._rest.wait(rest.VIEWS_SECONDS)
            if action.op in script.CONDUCTOR_OPS:
                self._run_errand(script.errand_for(action))
            else:
                calls.perform(action, self._workspace)
            self._rest.disturb()

    def _wait(self, action: Action) -> None:
        """Returns as soon as the wait is over, or else at rest, when it never will be."""
        self._rest.interruption = waits.in_background(action, self._workspace.folder)
        with contextlib.suppress(rest.WaitIsOver):
            # Looking at the cluster first would hold up the call after a short wait.
            self._rest.pause()
            self._settle()
        self._rest.interruption = threading.Event()

    def _finish_step(self, together: list[Action]) -> Observation:
        """Runs the clock as far as the step moves it, and looks at the cluster at rest."""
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
            self._death_may_be_unnoticed |= self._an_owner_died()
            if self._death_may_be_unnoticed:
                seen = self._rest.wait(rest.DEATH_SECONDS)
                self._death_may_be_unnoticed = False
            if not self._due_turns():
                is_waiting = any(facts["state"] == "PENDING" for facts in seen.things.values())
                quiet = rest.WAITING_WORK_SECONDS if is_waiting else rest.VIEWS_SECONDS
                seen = self._rest.wait(quiet, for_retries=True)
            if not (due := self._due_turns()):
                return seen
            self._grant(self._rng.choice(due))
        raise PlayError(f"the jobs and parents have not ended after {_MAX_TURNS} steps")

    def _an_owner_died(self) -> bool:
        """Whether a process that owned something has ended since the last call."""
        owners = {made.owner_pid for made in self._journal.latest.values()}
        dead = {pid for pid in owners if not processes.find(pid)} - self._dead_so_far
        self._dead_so_far |= dead
        return bool(dead)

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
            self._death_may_be_unnoticed = True
        else:
            self._cluster.drain(step["name"], step.get("reason", "PREEMPTION"))
            self._death_may_be_unnoticed = True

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
