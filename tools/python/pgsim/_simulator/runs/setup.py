"""Readies this process for simulating, once, before any run."""

from __future__ import annotations

import gc
import importlib.util
import os
import sys
import tempfile

from ... import _core
from ..machine import entropy, guard, sites
from ..machine import install as machine
from ..machine.errors import BadInput
from ..machine.kernel import kernel
from ..runtime import ids
from ..runtime.simulation import simulation
from ..stubs import install as stubs
from .request import Request

_ALLOWABLE = ("network", "subprocess", "writes", "address")


def prepare(request: Request) -> None:
    for what in request.allowed:
        if what not in _ALLOWABLE:
            raise BadInput(f"{what!r} cannot be allowed; the choices are {', '.join(_ALLOWABLE)}")
    if importlib.util.find_spec("ray") is None:
        raise BadInput(
            f"a program needs Ray, and {sys.executable} has none; "
            f"install ray=={_core.releases()[-1]}.*, or pgsim's extra `ray`"
        )
    if "ray" in request.stubs:
        raise BadInput("--stub cannot take ray: programs run on the real package")
    sites.adopted.update(request.isolated)
    if address := os.environ.pop("RAY_ADDRESS", None):
        simulation.address = address
    os.environ.update(RAY_USAGE_STATS_ENABLED="0")
    machine.install()
    stubs.install(request.stubs)
    import ray

    release = _release_of(ray.__version__, request.ray)
    from ..seam import install as seam

    seam.install()
    simulation.options, simulation.environment = request.core_options(release), dict(os.environ)
    if request.has_cluster:
        use_cluster_file(simulation.options)
    elif request.overrides:
        raise BadInput("--set changes a cluster file, and there is no --cluster")
    gc.freeze()


def _release_of(version: str, wanted: str) -> str:
    release = ".".join(version.split(".")[:2])
    if release not in _core.releases():
        raise BadInput(
            f"Ray {version} is installed, "
            f"and programs run only on Ray {' or '.join(_core.releases())}"
        )
    if wanted and ".".join(wanted.split(".")[:2]) != release:
        raise BadInput(
            f"--ray is {wanted}, but a program runs on the Ray that is installed, "
            f"which is {version}"
        )
    return release


def use_cluster_file(options: _core.Options) -> None:
    release, options.ray = options.ray, ""
    try:
        given = _core.Scenario(options, "")
    except ValueError as error:
        raise BadInput(str(error)) from None
    finally:
        options.ray = release
    if given.names_release and given.ray != release:
        simulation.note(
            f"the cluster file names Ray {given.ray}, "
            f"and the program runs on the installed {release}"
        )
    given.ray, simulation.given = release, given
    for note in given.notes:
        simulation.note(note)
    # This machine's devices are not the cluster's.
    simulation.environment = {
        name: value
        for name, value in simulation.environment.items()
        if not name.endswith("_VISIBLE_DEVICES")
    }


def begin_run(pacer: _core.Pacer, scratch: str, temporary: str, allowed: list[str]) -> None:
    seed = pacer.seed()
    simulation.seed = 1 if seed is None else seed
    kernel.pacer = pacer
    ids.begin(simulation.seed)
    entropy.begin(simulation.seed)
    simulation.temporary = temporary
    if "writes" not in allowed:
        tempfile.tempdir = os.environ["TMPDIR"] = simulation.environment["TMPDIR"] = temporary
    guard.begin(scratch, allowed)
