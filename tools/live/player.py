"""Plays one scenario on a fresh, private Ray cluster, and leaves nothing behind."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from live import processes, scenario, workspace
from live.errors import BadInputError, PlayError
from live.playable import require_playable
from live.scenario import Json

# Nothing else is inherited: no RAY_ADDRESS, resource override, proxy or device list.
_INHERITED = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONUSERBASE")
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Makes 127.0.0.1 the node's address. Ray otherwise finds its own by probing a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Hides any real TPU, about which Ray would ask a metadata service.
    "TPU_VISIBLE_CHIPS": "",
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # A busy host must not look like a sick node.
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_health_check_failure_threshold": "30",
    # Ray holds a task back for 1 s and more when many like it are blocked. That looks like rest.
    "RAY_worker_cap_initial_backoff_delay_ms": "20",
    "RAY_worker_cap_max_backoff_delay_ms": "100",
    # Only the autoscaler and the check for rest read the queues, by default once a second.
    "RAY_gcs_pull_resource_loads_period_milliseconds": "200",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "OMP_NUM_THREADS": "1",
}
_sessions: set[int] = set()


def require_ray() -> None:
    if sys.platform != "linux":
        raise BadInputError("playing needs Linux, whose /proc shows when Ray is at rest")
    if importlib.util.find_spec("ray") is None:
        raise BadInputError(
            f"Ray is not installed for {sys.executable}; run this tool with a Python that has it"
        )


def prepare_environment(folder: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """The environment for Ray's processes, with `folder` as their home."""
    # Without this file Ray asks metadata services which cloud it is on, even with reporting off.
    (folder / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    # The new home would hide packages installed in the user's own, so the path is passed on.
    search_path = [str(Path(__file__).resolve().parents[1]), *filter(None, sys.path)]
    return {
        **{name: inherited[name] for name in _INHERITED if name in inherited},
        **_SETTINGS,
        "HOME": str(folder),
        "RAY_TMPDIR": str(folder),
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(map(os.path.abspath, search_path))),
    }


def play(source: Json, seed: int = 0, patience: float = 1.0) -> Json:
    """The scenario with its expectations replaced by what Ray did.

    `seed` picks the node ids and the order of concurrent steps. `patience` stretches the
    time for which nothing may change before the cluster counts as at rest.
    """
    source = scenario.without_nulls(source)
    require_playable(source)
    require_ray()
    # The name is short because Ray's socket paths, which start with it, are limited to 107 bytes.
    with tempfile.TemporaryDirectory(prefix="lr") as name:
        folder = Path(name)
        workspace.write_order(folder, scenario.without_expectations(source), seed, patience)
        output = _conduct(folder)
        if not (folder / workspace.RECORDING).exists():
            tail = "\n".join(output.splitlines()[-15:])
            raise PlayError(f"{source.get('name', 'scenario')}: the play failed:\n{tail}")
        recording: Json = json.loads((folder / workspace.RECORDING).read_text())
        return recording


def stop_all() -> None:
    """Ends the plays that other threads are waiting for. Each raises PlayError."""
    for session in list(_sessions):
        processes.end_session(session)


def _conduct(folder: Path) -> str:
    log_path = folder / "conductor.log"
    with (
        log_path.open("w") as log,
        subprocess.Popen(
            [sys.executable, "-m", "live.on_ray.conductor", str(folder)],
            env=prepare_environment(folder, os.environ),
            cwd=folder,
            # The conductor ends its session when this pipe closes, even if we are killed.
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as conductor,
    ):
        _sessions.add(conductor.pid)
        try:
            conductor.wait()
        finally:
            _sessions.discard(conductor.pid)
            processes.end_session(conductor.pid)
    return log_path.read_text(errors="replace")
