"""`pgsim snapshot` on a real cluster, through its dashboard and through its GCS."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from live import player, processes

pytestmark = pytest.mark.ray

SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "a-token-for-this-test",
    # So low that the lists of actors and tasks come in parts.
    "RAY_MAX_LIMIT_FROM_API_SERVER": "5",
    # On a busy host the dashboard is slow to start.
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "240",
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": "240",
    "PGSIM_PYTHON": sys.executable,
}


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(prefix="lr") as folder:
        environment = {**player.prepare_environment(Path(folder), os.environ), **SETTINGS}
        with subprocess.Popen(
            [sys.executable, Path(__file__).with_name("busy_cluster.py")],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as driver:
            try:
                line = next((line for line in driver.stdout if line.startswith("http://")), "")
                assert line, "the cluster did not start"
                addresses = dict(zip(("dashboard", "gcs"), line.split(), strict=True))
                yield driver, addresses, environment
            finally:
                processes.end_session(driver.pid)


@pytest.mark.parametrize("door", ["dashboard", "gcs"])
def test_a_snapshot_names_what_holds_the_room(cluster, door, pgsim_program, tmp_path):
    driver, addresses, environment = cluster
    file = tmp_path / "now.json"
    command = [pgsim_program, "snapshot", "--address", addresses[door], "-o", file]
    subprocess.run(command, env=environment, check=True, timeout=300)
    print(file=driver.stdin, flush=True)
    assert driver.stdout.readline() == "1\n"

    snapshot = json.loads(file.read_text())
    holding = {actor["name"] for actor in snapshot["actors"] if "node_id" in actor}
    assert (holding, len(snapshot["actors"])) == ({"server", "rank", "loading"}, 5)
    assert len(snapshot["tasks"]) == 14
    gang = next(group for group in snapshot["placement_groups"] if group["name"] == "gang")
    assert gang["strategy"] == "STRICT_PACK"

    command = [pgsim_program, "check", "--format", "json", "--no-fixes", file]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    found = {one["subject"]: one for one in json.loads(done.stdout)["diagnoses"]}
    render = next(task["task_id"] for task in snapshot["tasks"] if task["name"] == "render")
    for waiter in "late", "gang":
        assert set(found[waiter]["culprits"]) == {
            "server",
            "loading",
            "train",
            f"task-render-{render[:6]}",
        }
    assert found["elsewhere"]["code"] == "never-fits"
    assert [one["culprits"] for name, one in found.items() if "inside" in name] == [["rank"]]
