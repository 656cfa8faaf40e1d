"""A Ray program on pgsim and on real Ray:   tools/bench programs CLUSTER PROGRAM [ARG...]

All times are wall times of whole processes. Real Ray's nodes are local processes with the
cluster file's resources, and its time includes starting them.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from live import processes
from live.player import prepare_environment

_ON_REAL_RAY = "--on-real-ray"
_TIMES_ON_PGSIM = 5


def seconds_of(command: list[str], environment: dict[str, str], folder: str) -> float:
    began = time.monotonic()
    process = subprocess.Popen(
        command,
        env=environment,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        output = process.communicate()[0]
        seconds = time.monotonic() - began
    finally:
        processes.end_session(process.pid)
    if process.returncode != 0:
        sys.exit(f"{command} failed:\n{output.decode(errors='replace')[-3000:]}")
    return seconds


def run_on_real_ray(nodes: str, program: list[str]) -> int:
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for kind in json.loads(nodes):
        amounts = kind["resources"]
        for _ in range(kind["count"]):
            cluster.add_node(
                num_cpus=amounts["CPU"],
                num_gpus=amounts.get("GPU", 0),
                memory=amounts.get("memory"),
                node_ip_address="127.0.0.1",
                include_dashboard=False,
            )
    began = time.monotonic()
    status = subprocess.call(
        [sys.executable, *program], env={**os.environ, "RAY_ADDRESS": cluster.address}
    )
    Path("seconds").write_text(str(time.monotonic() - began))
    cluster.shutdown()
    return status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pgsim", type=os.path.abspath)
    parser.add_argument("cluster", type=os.path.abspath)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    imported = subprocess.check_output([given.pgsim, "import", "--format", "json", given.cluster])
    nodes = json.dumps(json.loads(imported)["nodes"])
    with tempfile.TemporaryDirectory(prefix="pb") as folder:
        # The harness's isolation, without its tuning of Ray.
        environment = {
            name: value
            for name, value in prepare_environment(Path(folder), os.environ).items()
            if name.isupper()
        }
        environment.update(
            {name: value for name, value in os.environ.items() if name.startswith("RAY_TRAIN_")},
            PGSIM_PYTHON=sys.executable,
        )
        simulated = [
            given.pgsim,
            "run",
            "--cluster",
            given.cluster,
            given.program,
            "--",
            *given.arguments,
        ]
        ours = statistics.median(
            seconds_of(simulated, environment, folder) for _ in range(_TIMES_ON_PGSIM)
        )
        real = seconds_of(
            [sys.executable, __file__, _ON_REAL_RAY, nodes, given.program, *given.arguments],
            environment,
            folder,
        )
        program_only = float(Path(folder, "seconds").read_text())
    print(f"real Ray {real:.1f} s, of which {program_only:.1f} s once its nodes are up")
    print(f"pgsim {ours:.2f} s, which is {real / ours:.1f} times less")


if __name__ == "__main__":
    if sys.argv[1:2] == [_ON_REAL_RAY]:
        sys.exit(run_on_real_ray(sys.argv[2], sys.argv[3:]))
    main()
