"""Waits until Ray has done all that it will do without another step."""

import os
import threading
import time

from ray._private import state
from ray.core.generated.gcs_pb2 import WorkerTableData

from live import processes
from live.errors import PlayError
from live.on_ray import views
from live.on_ray.observer import Observer
from live.recording import Observation
from live.workspace import Workspace

# How long nothing may change. Raylets report their resources every 0.1 s.
VIEWS_SECONDS = 0.3
# Waiting work may need several reports and redirections to find its node.
WAITING_WORK_SECONDS = 0.8
# Workers and owners poll for one another's death about once a second.
DEATH_SECONDS = 1.5
# A waiting group is retried within its 1 s delay and a 1 s tick, unless another starves it.
_GROUP_RETRY_SECONDS = 2.4
# A wrong view is reset after 3 s, by a timer of 3 s. A group then needs its next retry.
_WRONG_VIEW_SECONDS = 7.5
_POLL_SECONDS = 0.07
_GIVE_UP_SECONDS = 120


class WaitIsOver(Exception):  # noqa: N818 (it is no error)
    """What the scenario was waiting for came before rest did."""


class RestDetector:
    def __init__(self, workspace: Workspace, observer: Observer) -> None:
        self._workspace, self._observer = workspace, observer
        self._snapshot: object = None
        self._changed_at = time.monotonic()
        self._attempts_with_fresh_views: dict[str, int] = {}
        self._is_a_view_wrong = False
        # While the scenario is in a `wait`, this ends the watch at once, by WaitIsOver.
        self.interruption = threading.Event()
        # Drivers that have been launched and have not connected yet.
        self.starting_jobs: dict[str, int] = {}

    def disturb(self) -> None:
        """Notes a step, whose effects may not show yet."""
        self._snapshot = None

    def wait(self, quiet: float, *, for_retries: bool = False) -> Observation:
        """Returns once nothing has changed for `quiet` seconds, and no process is about to act."""
        patience, began = self._workspace.patience, time.monotonic()
        while time.monotonic() - began < _GIVE_UP_SECONDS * patience:
            # Taken before looking, so that a slow look does not count as quiet time.
            now = time.monotonic()
            family = processes.in_session(os.getsid(0))
            seen = self._look(family)
            still = (now - self._changed_at) / patience
            if still < VIEWS_SECONDS:
                self._attempts_with_fresh_views = self._observer.attempts
            retried = not for_retries or still > _GROUP_RETRY_SECONDS or self._all_retried()
            needed = _WRONG_VIEW_SECONDS if self._is_a_view_wrong else quiet
            if still >= needed and retried and not any(map(_wants_the_processor, family)):
                return seen
            self.pause()
        raise PlayError(f"Ray did not come to rest within {_GIVE_UP_SECONDS * patience:g} s")

    def pause(self) -> None:
        if self.interruption.wait(_POLL_SECONDS):
            raise WaitIsOver

    def _look(self, family: list[processes.Process]) -> Observation:
        journal, seen = self._workspace.journal, self._observer.look()
        if journal.crashes:
            raise PlayError(journal.crashes[0])
        free = views.look()
        # Only a call that passes another leaves a raylet with a deduction that nothing undoes.
        may_be_misled = free.queued_work_fits and not self._workspace.plan.settled
        self._is_a_view_wrong = free.gcs_differs or may_be_misled
        snapshot = (seen, journal.length, free.reported)
        if snapshot != self._snapshot or self._is_someone_acting(family, seen):
            self._snapshot, self._changed_at = snapshot, time.monotonic()
        return seen

    def _is_someone_acting(self, family: list[processes.Process], seen: Observation) -> bool:
        journal = self._workspace.journal
        for name, pid in list(self.starting_jobs.items()):
            if journal.latest[name].pid == pid:
                del self.starting_jobs[name]
            elif not processes.find(pid):
                raise PlayError(f"the driver of the job {name!r} did not start")
        acting = journal.busy_pids | _dismissed_workers()
        acting |= {pid for pid, names in journal.waits.items() if _is_wait_over(names, seen)}
        return bool(self.starting_jobs) or any(
            process.pid in acting or processes.is_starting_worker(process) for process in family
        )

    def _all_retried(self) -> bool:
        before = self._attempts_with_fresh_views
        return all(now > before.get(name, now) for name, now in self._observer.attempts.items())


def _is_wait_over(names: list[str], seen: Observation) -> bool:
    """Ray can take seconds to tell a caller that an actor has ended."""
    if not all(name in seen.things for name in names):
        return False
    states = {seen.things[name]["state"] for name in names}
    return "NOT_SUBMITTED" not in states and (states == {"FINISHED"} or "DEAD" in states)


def _dismissed_workers() -> set[int]:
    """Workers that Ray counts as dead. One that owns unfinished tasks lingers for seconds."""
    table = state.state._connect_and_get_accessor().get_worker_table()
    return {row.pid for row in map(WorkerTableData.FromString, table) if not row.is_alive}


def _wants_the_processor(process: processes.Process) -> bool:
    # The GCS is left out: it spins for as long as a group cannot be rescheduled.
    return process.runnable and process.pid != os.getpid() and process.name != "gcs_server"
