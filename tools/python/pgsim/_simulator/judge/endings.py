"""Tells what it means that a program has ended, or stands still."""

from __future__ import annotations

from ..machine import guard
from ..machine.errors import Raised
from ..machine.kernel import kernel
from ..machine.sites import Site, site_of
from ..runtime import execution
from ..runtime.cluster import Cluster
from ..runtime.requests import Request
from ..runtime.simulation import simulation
from ..stubs import stops
from .outcome import Outcome

# Shorter waits are only the usual queueing.
_WAITED = 0.5
_ONLY_QUEUED = {"held-by-others", "deadlock", "starts-after-scaling"}
# The diagnoses that stand whatever others give back.
_HOPELESS = {"never-fits", "does-not-fit-together", "exceeds-maximum"}
# These queue more than fits on purpose.
_QUEUEING_LIBRARIES = {"ray.tune", "ray.data"}


def pending(cluster: Cluster | None) -> list[Request]:
    return [] if cluster is None else list(cluster.waiting)


def main_site() -> Site:
    return site_of(kernel.main.frame)


def at_end(status: int, error: BaseException | None) -> Outcome:
    if status == 0:
        ranks = [stop for stop in stops.faked.values() if is_rank(stop)]
        if ranks:
            stops.parked += ranks
            return Outcome("started", "it ended, on stand-ins")
        return Outcome("pass")
    assert error is not None
    raised = Raised.of(error, Site())
    # A worker's own line says more than the one that passed its error on.
    raised = next(
        (
            one
            for one in reversed(execution.raised)
            if one.message and one.message in str(error) and one.site.file
        ),
        raised,
    )
    summary = f"exits with {status}" if isinstance(error, SystemExit) else f"raises {raised.kind}"
    outcome = Outcome(
        "fail", summary, "raises", raised.site, None if isinstance(error, SystemExit) else raised
    )
    outcome.stuck = _causes_of_an_error(simulation.cluster)
    if "Timeout" in raised.kind and any(one.started_at is None for one in outcome.stuck):
        outcome.failure, outcome.summary = "does-not-start", f"does not start, and {summary}"
    package = raised.missing_module.partition(".")[0]
    if package:
        outcome.advice = f"if {package} is needed only on the cluster, try --stub {package}"
    elif "CUDA" in raised.message or "NVIDIA" in raised.message:
        outcome.advice, outcome.is_limit = (
            "there is no GPU here; with --stub torch, workers stop at such a call",
            True,
        )
    elif "StandIn" in raised.message:
        outcome.advice, outcome.is_limit = (
            "it was given a stand-in; install the package in place of --stub",
            True,
        )
    elif (call := guard.take_native_refusal()) and "not permitted" in raised.message:
        outcome.advice, outcome.is_limit = (
            f"a dry run refused {call} in native code; see --allow",
            True,
        )
    if raised.is_limit or outcome.is_limit:
        outcome.is_limit, outcome.failure, outcome.summary = (
            True,
            "unsupported",
            "makes a call that a dry run cannot",
        )
    return outcome


def _causes_of_an_error(cluster: Cluster | None) -> list[Request]:
    if cluster is None:
        return []
    waited = [one for one in cluster.waiting if kernel.now - one.made_at >= _WAITED]
    given_up = [
        one
        for one in cluster.given_up
        if (one.ended_at or 0) - one.made_at >= _WAITED and cluster.session.can_explain(one.party)
    ]
    return [*waited, *given_up, *cluster.lost]


def is_rank(stop: stops.Stop) -> bool:
    process = stop.process
    return not process.is_driver and (
        bool(process.locals.get("devices")) or process.variable("RANK") is not None
    )


def at_standstill(is_polling: bool) -> Outcome:
    """Nothing but Ray's own libraries has anything left to do."""
    cluster = simulation.running
    stuck = pending(cluster)
    parked = [stop for stop in stops.parked if stop.process.alive]
    if parked:
        return _with_parked_workers(cluster, stuck, parked)
    if stuck:
        was_lost = all(one.started_at is not None for one in stuck)
        return _hang("does-not-survive" if was_lost else "does-not-start", stuck)
    if is_polling and kernel.main.waits_for == "time.sleep" and not _has_waiting_workers():
        return at_horizon("it runs for ever", main_site())
    return _hang("waits-for-ever", [] if cluster is None else list(cluster.lost))


def _has_waiting_workers() -> bool:
    return any(
        fiber.process.alive and not fiber.process.is_driver and site_of(fiber.frame).file
        for fiber in kernel.fibers.values()
    )


def _hang(failure: str, stuck: list[Request]) -> Outcome:
    summaries = {
        "does-not-start": "does not start",
        "does-not-survive": "starts, but does not survive",
        "waits-for-ever": "waits for ever",
    }
    return Outcome("fail", summaries[failure], failure, main_site(), is_standing=True, stuck=stuck)


def _with_parked_workers(
    cluster: Cluster | None, stuck: list[Request], parked: list[stops.Stop]
) -> Outcome:
    """What a parked worker holds, it might have given back later."""
    ranks = [stop for stop in parked if is_rank(stop)]
    if cluster is not None and stuck:
        holds_only_for_a_while = any(
            member.request is not None
            and member.request.op == "task"
            and member.request.holds_resources
            and any(stop.process is member.process for stop in parked)
            for member in cluster.members
        )
        if _codes_of(cluster, stuck) - _ONLY_QUEUED:
            return _hang("does-not-start", stuck)
        if not holds_only_for_a_while and not all(
            one.site.library in _QUEUEING_LIBRARIES for one in stuck
        ):
            is_needed = any(one.site.library for one in stuck) or any(
                wait.needs_all and set(wait.sources()) & set(stuck) for wait in cluster.waits
            )
            if is_needed:
                return _hang("does-not-start", stuck)
            return Outcome(
                "unknown",
                "what waits might start once the stopped workers are through",
                "stopped",
                is_standing=True,
                stuck=stuck,
            )
    if not ranks:
        return Outcome(
            "unknown",
            f"{parked[0].process.label} needs a real {parked[0].call}",
            "stopped",
            parked[0].site,
            advice="no worker has reached a GPU call yet; install the package in place of --stub",
        )
    queued = f", and {len(stuck)} more wait their turn" if stuck else ""
    return Outcome(
        "started",
        f"{len(ranks)} worker{'s' * (len(ranks) != 1)} reached code that needs a GPU{queued}",
    )


def _codes_of(cluster: Cluster, stuck: list[Request]) -> set[str]:
    return {code for _, code in cluster.session.explain([one.party for one in stuck])}


def beside_a_heartbeat(cluster: Cluster) -> Outcome | None:
    """A hang, if the driver waits without a timeout for what can never start."""
    if kernel.timers.has_any(kernel.main):
        return None
    waits = [wait for wait in cluster.waits if wait.fiber is kernel.main and wait.needs_all]
    awaited = {source for wait in waits for source in wait.sources()}
    libraries = {wait.site.library for wait in waits if wait.site.library}
    needed = [one for one in cluster.waiting if one in awaited or one.site.library in libraries]
    return (
        _hang("does-not-start", pending(cluster))
        if _codes_of(cluster, needed) & _HOPELESS
        else None
    )


def at_horizon(why: str, site: Site, advice: str = "") -> Outcome:
    stuck = [one for one in pending(simulation.running) if kernel.now - one.made_at >= _WAITED]
    return Outcome("unknown", why, "horizon", site, is_standing=True, stuck=stuck, advice=advice)
