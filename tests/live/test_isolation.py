import os
import subprocess
import sys

import pytest

from live import player, processes
from live.errors import BadInputError
from live.families.parts import node


def test_ray_inherits_no_address_proxy_or_resources_and_probes_no_cloud(tmp_path):
    risky = ("RAY_ADDRESS", "RAY_OVERRIDE_RESOURCES", "https_proxy", "CUDA_VISIBLE_DEVICES")
    inherited = {"PATH": "/bin", "RAY_USAGE_STATS_ENABLED": "1", **dict.fromkeys(risky, "x")}
    environment = player.prepare_environment(tmp_path, inherited)
    assert not set(risky) & set(environment)
    assert environment["RAY_USAGE_STATS_ENABLED"] == "0"
    assert environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert os.path.exists(os.path.join(environment["HOME"], "ray_bootstrap_config.yaml"))


def test_a_tpu_is_refused_before_any_process_starts(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a process started"))
    with pytest.raises(BadInputError, match="TPU"):
        player.play({"nodes": [node("head", TPU=4)], "steps": []})


def test_ending_a_session_takes_its_orphans_too():
    script = "import subprocess; print(subprocess.Popen(['sleep', '60']).pid)"
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as leader:
        orphan = int(leader.stdout.readline())
    assert [process.pid for process in processes.in_session(leader.pid)] == [orphan]
    processes.end_session(leader.pid)
    assert processes.find(orphan) is None
