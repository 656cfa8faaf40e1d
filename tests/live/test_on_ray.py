"""Plays small scenarios whose outcome on Ray is certain."""

import importlib.metadata
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from live import player, processes
from live.families.parts import group, inside, node, on_node, step, wait

pytestmark = pytest.mark.ray
LIVE_RAY = str(Path(__file__).resolve().parents[2] / "tools" / "live-ray")


def play(nodes, *steps, **fields):
    return player.play({"name": "test", "nodes": nodes, "steps": list(steps), **fields})


def history(nodes, *steps, settled=True):
    """After each step, the state of everything, as `STATE` or `STATE@node`."""
    states, known = [], {}
    for each in play(nodes, *steps, settled=settled)["steps"]:
        if each["op"] != "expect":
            known = dict(known)
            states.append(known)
            continue
        named = each.get("of", each.get("of_node"))
        for name in [named] if isinstance(named, str) else named:
            if "node" in each:
                known[name] = f"{each['state']}@{each['node']}"
            elif not known.get(name, "").startswith(each["state"]):
                known[name] = each["state"]
    return states


@pytest.mark.parametrize("settled", [True, False])
def test_a_blocked_task_lends_its_cpu_and_a_blocked_actor_does_not(settled):
    def parent(op, name):
        child = step("task", f"{name}_child", **on_node(name))
        script = [child, wait(child["name"]), step("task", f"{name}_next", num_cpus=0.00001)]
        return step(op, f"{name}_parent", num_cpus=1, **on_node(name), steps=script)

    nodes = [node("a", CPU=1), node("b", CPU=1)]
    assert history(nodes, parent("task", "a"), parent("actor", "b"), settled=settled)[-1] == {
        "a_parent": "FINISHED@a",
        "a_child": "FINISHED@a",
        "a_next": "REJECTED",
        "b_parent": "RUNNING@b",
        "b_child": "PENDING",
        "b_next": "NOT_SUBMITTED",
    }


def test_a_child_is_captured_unless_its_group_is_null():
    children = [
        step("task", "unset"),
        step("task", "null") | {"placement_group": None},
        step("task", "strategy", scheduling_strategy={"placement_group": None}),
    ]
    place = {**inside("pg", 0), "capture_child_tasks": True}
    states = history(
        [node("head", CPU=1), node("a", CPU=1, X=1)],
        group("pg", [{"CPU": 1, "X": 1}]),
        step("actor", "parent", num_cpus=0, **place, steps=children),
    )[-1]
    assert [states[child["name"]] for child in children] == [
        "FINISHED@a",
        "FINISHED@head",
        "FINISHED@head",
    ]


def test_a_restarted_actor_follows_its_bundle_and_runs_its_steps_again():
    child = step("actor", "child", resources={"node:<head>": "1m"}, num_cpus=0)
    *_, before, lost, after = history(
        [node("head"), node("a", CPU=1)],
        group("pg", [{"CPU": 1}]),
        step("actor", "w", num_cpus=1, **inside("pg", "each"), max_restarts=1, steps=[child]),
        step("kill_node", "a"),
        step("add_node", "b", resources={"CPU": 1}),
    )
    assert before == {"pg": "CREATED", "w[0]": "RUNNING@a", "w[0].child": "RUNNING@head"}
    assert lost == {"pg": "RESCHEDULING", "w[0]": "PENDING", "w[0].child": "DEAD"}
    assert after == {**before, "w[0]": "RUNNING@b"}


def test_a_job_ends_on_the_scenarios_clock_and_frees_what_is_not_detached():
    script = [group("pg", [{"CPU": 1}]), step("actor", "kept", num_cpus=0, lifetime="detached")]
    month = 30 * 86400
    *_, almost, end = history(
        [node("head", CPU=1)],
        step("job", "j", steps=script, duration=month),
        step("job", "k", steps=[step("actor", "a", num_cpus=1, duration=5), wait("a")]),
        step("advance", seconds=month - 1),
    )
    kept = {"kept": "RUNNING@head"}
    assert almost == {"j": "RUNNING", "k": "RUNNING", "pg": "CREATED", "a": "PENDING", **kept}
    assert end == {"j": "FINISHED", "k": "FINISHED", "pg": "REMOVED", "a": "FINISHED@head", **kept}


def test_a_job_can_wait_for_and_end_what_others_made_and_drain_a_node():
    script = [wait("t"), step("drain_node", "a"), step("kill_actor", "w")]
    assert history(
        [node("head", CPU=1), node("a", CPU=1)],
        step("actor", "w", num_cpus=1, label_selector={"ray.io/node-id": "!head"}),
        step("task", "t", duration=1),
        step("job", "j", steps=script),
    )[-1] == {"w": "DEAD", "t": "FINISHED@head", "j": "FINISHED", "a": "DEAD"}


def test_calls_are_observed_only_where_the_scenario_pauses():
    first, second, third = (group(name, [{"CPU": 1}]) for name in "abc")
    pause = step("expect", of="a", state="REMOVED")
    recording = play([node("head", CPU=3)], first, second, pause, third)
    steps = [each for each in recording["steps"] if each["op"] != "expect"]
    assert steps == [first, second, step("advance", seconds=0), third]
    assert recording["steps"][:2] == [first, second]
    assert recording["steps"][2]["state"] == "CREATED"
    assert importlib.metadata.version("ray").startswith(f"{recording['ray']}.")
    assert "settled" not in recording


def test_a_wait_of_the_scenario_orders_what_follows_and_never_blocks():
    assert history(
        [node("head", CPU=1)],
        group("too_large", [{"CPU": 2}]),
        wait("too_large"),
        # Without the wait, the actor would die before it had started, or made its child.
        step("actor", "w", num_cpus=1, steps=[step("task", "child", num_gpus=1)]),
        wait("w"),
        step("kill_actor", "w"),
        settled=False,
    )[-1] == {"too_large": "PENDING", "w": "DEAD", "child": "DEAD"}


def test_a_group_keeps_to_one_rack():
    if importlib.metadata.version("ray").startswith("2.54."):
        pytest.skip("this release has no topology_strategy")
    racks = [node(name, {"rack": name[0]}, CPU=1) for name in ("a0", "b0", "b1")]
    pg = group("pg", [{"CPU": 1}] * 2, topology_strategy={"rack": "STRICT_PACK"})
    assert sorted(play(racks, pg)["steps"][1]["nodes"]) == ["b0", "b1"]


def test_the_command_finds_ray_among_pgsims_outcomes(pgsim_program, tmp_path):
    path, saved = tmp_path / "gpus.json", tmp_path / "saved.jsonl"
    path.write_text("""{ // comments and a matrix are pgsim's to read
      "matrix": {"gpus": [1, 2]},
      "nodes": [{"name": "head", "resources": {"CPU": 1, "GPU": 2}}],
      "steps": [{"op": "actor", "name": "w", "num_gpus": "${gpus}"}]}""")
    command = [sys.executable, LIVE_RAY, "play", "--pgsim", pgsim_program, "--save", saved, path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.count(": agree")) == (0, 2), done.stderr
    recordings = [json.loads(line) for line in saved.read_text().splitlines()]
    assert [each["steps"][1]["gpu_ids"] for each in recordings] == [[0], [0, 1]]


def eventually(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_process_outlives_the_command(ending):
    command = [sys.executable, LIVE_RAY, "record", "--family", "jobs", "--count", "3"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as tool:

        def conductors():
            threads = Path(f"/proc/{tool.pid}/task").iterdir()
            return [int(pid) for each in threads for pid in (each / "children").read_text().split()]

        [session] = eventually(conductors)
        eventually(lambda: "raylet" in [each.name for each in processes.in_session(session)])
        scratch = Path(f"/proc/{session}/cwd").resolve()
        getattr(tool, ending)()
    assert eventually(lambda: not processes.in_session(session) and not scratch.exists())
