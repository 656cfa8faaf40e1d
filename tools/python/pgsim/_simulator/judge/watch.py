"""Moves the clock when no thread can go on, and tells a hang from a long job."""

from __future__ import annotations

import gc
import math
from collections.abc import Callable

from ..machine import threads
from ..machine.kernel import Fiber, kernel
from ..machine.sites import Site, site_of
from ..runtime.cluster import Cluster
from ..runtime.simulation import simulation
from . import endings
from .outcome import Outcome

DEFAULT_HORIZON = 30 * 86_400.0
# Ray's libraries poll for ever. If only they have woken for this long, nothing more will happen.
_QUIET_UNTIL_STUCK = 3600.0
# After this long their timers fire late, by a part of the quiet time, which makes that hour cheap.
_QUIET_UNTIL_LATE, _LATENESS = 5.0, 0.25
# A loop is taken to be endless after so many of the user's timers with nothing placed or freed.
_MOST_FUTILE_TIMERS = 250_000
# A loop that only watches what cannot be placed is given up sooner.
_MOST_FUTILE_POLLS = 1000
# So is any loop, once something has waited beside it for this long.
_LONGEST_QUEUE = 3 * 86_400.0
_HALF_A_TICK = 4e-7  # The core counts in whole microseconds.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


class Watch:
    def __init__(self, horizon: float | None, conclude: Callable[[Outcome], None]) -> None:
        self._horizon = horizon or DEFAULT_HORIZON
        self._is_patient = horizon is not None  # The user has said how long to go on.
        self.conclude = conclude
        self.reset()
        kernel.on_rest = self._on_rest

    def reset(self) -> None:
        self._began_at = self._progress_at = self._active_at = kernel.now
        self._seen = (0, 0, 0, 0)
        self._futile_timers = self._futile_polls = 0
        self._has_collected = False
        self._next_collection = kernel.now
        self._next_look = kernel.now + _QUIET_UNTIL_STUCK
        self.loop_site = Site()

    def _on_rest(self) -> None:
        cluster = simulation.running
        if cluster is not None and self._lets_cluster_act(cluster):
            return None
        self._note_signs_of_life(cluster)
        timer, users = kernel.timers.first(), kernel.user_timers.first()
        coming = self._next_of(cluster)
        is_quiet = (
            users is None
            and coming is None
            and (timer is None or kernel.now - self._active_at > _QUIET_UNTIL_STUCK)
        )
        if self._collects_garbage(cluster, is_quiet):
            return None
        if is_quiet:
            return self.conclude(endings.at_standstill(is_polling=timer is not None))
        quiet = kernel.now - self._active_at
        late = kernel.now + _LATENESS * quiet if quiet > _QUIET_UNTIL_LATE else 0
        times = [None if timer is None else max(timer[0], late), users and users[0], coming]
        until = min(time for time in times if time is not None)
        if hang := self._hang_that_timers_hide(cluster):
            return self.conclude(hang)
        if users is not None and users[0] <= until and self._is_endless(cluster, users[1]):
            return self.conclude(
                endings.at_horizon(
                    "it loops with nothing placed or freed",
                    self.loop_site,
                    "--horizon SECONDS lets it go on for so long",
                )
            )
        if until - self._began_at > self._horizon:
            kernel.now = self._began_at + self._horizon
            site = site_of(users[1].frame) if users else self.loop_site
            return self.conclude(
                endings.at_horizon(
                    "it reached the horizon",
                    site if site.file else endings.main_site(),
                    "--horizon SECONDS moves it",
                )
            )
        return self._move_clock(cluster, until)

    def _lets_cluster_act(self, cluster: Cluster) -> bool:
        hooks, cluster.at_rest = cluster.at_rest, []
        return any([hook() for hook in hooks]) or cluster.session.autoscale()  # noqa: C419

    def _note_signs_of_life(self, cluster: Cluster | None) -> None:
        progress, activity = (cluster.progress, cluster.activity) if cluster else (0, 0)
        if progress != self._seen[0]:
            self._progress_at, self._futile_timers, self._futile_polls = kernel.now, 0, 0
        if (progress, activity, kernel.user_wakes) != self._seen[:3]:
            self._active_at, self._has_collected = kernel.now, False
        self._seen = (progress, activity, kernel.user_wakes, self._seen[3])

    def _next_of(self, cluster: Cluster | None) -> float | None:
        """When a node next joins, or leaves room for another."""
        if cluster is None:
            return None
        time = cluster.session.next_boot()
        if time is None and cluster.waiting:
            time = cluster.session.next_idle_stop()
        return None if time is None else cluster.began_at + time

    def _collects_garbage(self, cluster: Cluster | None, is_last_chance: bool) -> bool:
        """A handle in a cycle keeps its actor, and Ray too collects when work cannot be placed."""
        has_waited = (
            cluster is not None
            and bool(cluster.waiting)
            and kernel.now >= self._next_collection
            and kernel.now - self._progress_at > 10
        )
        is_needed = (is_last_chance and not self._has_collected) or has_waited
        if not is_needed and gc.get_count()[0] < _OBJECTS_BETWEEN_COLLECTIONS:
            return False
        self._has_collected = is_last_chance
        self._next_collection = kernel.now + max(10.0, kernel.now - self._began_at)
        threads.start_in(kernel.main.process, gc.collect, "collector", is_daemon=True)
        return True

    def _hang_that_timers_hide(self, cluster: Cluster | None) -> Outcome | None:
        if (
            cluster is None
            or not cluster.waiting
            or self._is_patient
            or kernel.now < self._next_look
        ):
            return None
        self._next_look = kernel.now + _QUIET_UNTIL_STUCK
        has_waited = any(
            kernel.now - one.made_at > _QUIET_UNTIL_STUCK / 2
            for one in (*cluster.waiting, *cluster.given_up)
        )
        return endings.beside_a_heartbeat(cluster) if has_waited and self._futile_timers else None

    def _is_endless(self, cluster: Cluster | None, fiber: Fiber) -> bool:
        self._futile_timers += 1
        kernel.user_wakes += 1
        if cluster is not None and cluster.waiting and self._watches_what_waits(cluster, fiber):
            self._futile_polls += 1
        has_polled_enough = (
            self._futile_polls > _MOST_FUTILE_POLLS
            and kernel.now - self._progress_at > _QUIET_UNTIL_STUCK
        )
        has_queued_enough = (
            cluster is not None
            and bool(cluster.waiting)
            and self._futile_timers > _MOST_FUTILE_POLLS
            and kernel.now - self._progress_at > _LONGEST_QUEUE
        )
        has_looped_enough = self._futile_timers > _MOST_FUTILE_TIMERS
        if self._is_patient or not (has_polled_enough or has_queued_enough or has_looped_enough):
            return False
        site = site_of(fiber.frame, fiber.process.site)
        self.loop_site = site if site.file else endings.main_site()
        return True

    def _watches_what_waits(self, cluster: Cluster, fiber: Fiber) -> bool:
        """Whether the thread polls, and no other has a timer that could change anything."""
        has_asked = cluster.queries != self._seen[3]
        self._seen = (*self._seen[:3], cluster.queries)
        polls = fiber.process.is_driver and (has_asked or fiber.waits_for != "time.sleep")
        return polls and kernel.user_timers.has_only(fiber) and cluster.session.next_boot() is None

    def _move_clock(self, cluster: Cluster | None, until: float) -> None:
        if cluster is not None:
            stop = cluster.session.next_idle_stop()
            until = until if stop is None else min(until, cluster.began_at + stop)
            elapsed = until - cluster.began_at + _HALF_A_TICK
            is_due = any(
                time is not None and time <= elapsed for time in (stop, cluster.session.next_boot())
            )
            # The costs of calls would only clutter the times of the report.
            cluster.session.move_clock(
                elapsed if is_due else math.floor(elapsed * 10) / 10 + _HALF_A_TICK
            )
        kernel.fire_timers(until)
