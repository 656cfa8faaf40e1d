import json
import shlex
from xml.etree import ElementTree

import pytest

TOO_LARGE = """
    ray.init(num_cpus=2, num_gpus=1)
    group = ray.util.placement_group([{"GPU": 2}])
    ray.get(group.ready())
"""
SCATTERED = """
    import random, uuid
    @ray.remote
    class Where:
        def get(self):
            return ray.util.get_node_ip_address(), random.random(), uuid.uuid4(), time.time()
    ray.init()
    print(ray.get([Where.remote().get.remote() for _ in range(8)]))
"""


def test_a_hang_names_the_line_that_asked_and_the_line_that_waits(pgsim):
    report = pgsim.run(TOO_LARGE)
    assert (report["verdict"], report["failure"], report["status"]) == ("fail", "does-not-start", 1)
    (diagnosis,) = report["diagnoses"]
    assert "job.py:3" in json.dumps(diagnosis)
    assert diagnosis["fixes"]
    assert [(wait["who"], wait["for"], wait["line"]) for wait in report["waits"]] == [
        (["driver"], ["group"], 4)
    ]


def test_actors_that_wait_for_each_other_are_a_hang(pgsim):
    report = pgsim.run("""
        @ray.remote
        class Peer:
            def ask(self, other, me):
                return ray.get(other.ask.remote(me, other))
        a, b = Peer.remote(), Peer.remote()
        ray.get(a.ask.remote(b, a))
    """)
    assert report["failure"] == "waits-for-ever"
    assert sorted(wait["line"] for wait in report["waits"]) == [5, 7]


@pytest.mark.parametrize(
    ("wait", "verdict"),
    [
        ("ray.get(group.ready())", "fail"),
        ("ray.wait([group.ready()], timeout=9000)", "pass"),
        ("time.sleep(9000)", "pass"),
    ],
)
def test_a_heartbeat_does_not_hide_a_wait_for_what_never_fits(pgsim, wait, verdict):
    report = pgsim.run(f"""
        @ray.remote(num_cpus=0)
        def heartbeat():
            while True:
                time.sleep(5)
        ray.init(num_cpus=1)
        heartbeat.remote()
        group = ray.util.placement_group([{{"GPU": 2}}])
        {wait}
    """)
    assert report["verdict"] == verdict


def test_a_job_of_a_day_is_not_stuck_though_work_waits_all_day(pgsim):
    report = pgsim.run("""
        @ray.remote(num_gpus=1)
        def train():
            for _ in range(24 * 60):
                time.sleep(60)
        ray.init(num_cpus=2, num_gpus=1)
        ray.get([train.remote(), train.remote()])
    """)
    assert report["verdict"] == "pass"
    assert report["time"] == pytest.approx(2 * 86_400, abs=1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("time.sleep(1)", ["--horizon", 100]),
        ("time.sleep(3600)", []),
        ("os.getcwd()", ["--timeout", 1]),
    ],
)
def test_an_endless_loop_is_unknown_and_names_its_line(pgsim, body, words):
    report = pgsim.run(f"ray.init(num_cpus=1)\nwhile True: {body}\n", *words)
    assert (report["verdict"], report["status"], report["failures"][0]["line"]) == ("unknown", 3, 3)


def test_an_error_is_told_at_the_workers_line(pgsim):
    report = pgsim.run("""
        @ray.remote
        def divide():
            return 1 / 0
        ray.get(divide.remote())
    """)
    assert (report["error"]["type"], report["failures"][0]["line"]) == ("ZeroDivisionError", 4)


def test_a_seed_gives_the_same_run_and_another_seed_another(pgsim):
    first, again, other = (
        pgsim.run(SCATTERED, "--cluster", pgsim.cluster, "--seed", seed) for seed in (5, 5, 6)
    )
    assert first == again
    assert first["work"] != other["work"]


def test_check_finds_the_run_that_hangs_and_its_command_replays_it(pgsim):
    report = pgsim.report("check", "programs/overtaken.py", "--budget", 4)
    assert (report["verdict"], report["status"]) == ("sometimes", 1)
    assert report["steered_runs"] > 0
    assert len(report["needed_choices"]) == 1
    assert "coordinator" in report["needed_choices"][0].lower()
    for kind, status in ("failing", 1), ("passing", 0):
        assert pgsim.call(*shlex.split(report[kind]["replay"])[1:]).returncode == status


@pytest.mark.parametrize("bug", ["zero-resource-ignores-group", "zero-resource-ignores-index"])
def test_check_finds_an_old_bug_of_rays(pgsim, bug):
    report = pgsim.report("check", "programs/empty_task.py", "--bug", bug, "--budget", 10)
    assert (report["status"], report["error"]["type"]) == (1, "AssertionError")


def test_sampling_never_says_always(pgsim):
    report = pgsim.report("check", "programs/empty_task.py", "--budget", 10)
    assert (report["verdict"], report["runs"], report["status"]) == ("passed", 10, 0)


def test_a_hang_that_the_program_gets_out_of_is_not_reported(pgsim):
    source = (pgsim.folder / "programs/overtaken.py").read_text()
    patient = source.replace(
        "ray.get([coordinator.ready.remote(), group.ready()])",
        "ray.wait([coordinator.ready.remote()], timeout=5)",
    )
    assert patient != source
    assert pgsim.report("check", pgsim.write(patient), "--budget", 10)["verdict"] == "passed"


def test_expand_prints_a_scenario_with_the_same_verdict(pgsim):
    (pgsim.folder / "seen.json").write_text(pgsim.call("expand", "programs/overtaken.py").stdout)
    assert pgsim.report("check", "seen.json")["verdict"] == "sometimes"


def test_the_autoscaler_adds_nodes_in_simulated_time(pgsim):
    growing = pgsim.cluster.read_text().replace(
        "spec:", "spec:\n  enableInTreeAutoscaling: true", 1
    )
    (pgsim.folder / "cluster.yaml").write_text(growing)
    source = """
        ray.init()
        began = time.time()
        ray.get(ray.util.placement_group([{"GPU": 8}] * int(sys.argv[1])).ready())
        assert time.time() - began > 10 and len(ray.nodes()) == 1 + 8
    """
    assert pgsim.run(source, "--cluster", "cluster.yaml", "--", 8)["verdict"] == "pass"
    assert pgsim.run(source, "--cluster", "cluster.yaml", "--", 9)["failure"] == "does-not-start"


@pytest.mark.parametrize(("retries", "verdict"), [(0, "fail"), (1, "pass")])
def test_a_lost_node_takes_the_task_that_runs_on_it(pgsim, retries, verdict):
    source = f"ray.get(ray.remote(num_gpus=1, max_retries={retries})(lambda: 1).remote())"
    assert pgsim.run(source, "--cluster", pgsim.cluster, "--kill-each-node")["verdict"] == verdict


def test_copies_of_a_program_can_deadlock(pgsim):
    source = """
        ray.init()
        for _ in range(2):
            ray.get(ray.util.placement_group([{"GPU": 8}] * 2).ready())
            time.sleep(1)
    """
    assert pgsim.run(source, "--cluster", pgsim.cluster)["verdict"] == "pass"
    assert (
        pgsim.run(source, "--cluster", pgsim.cluster, "--copies", 2)["failure"] == "does-not-start"
    )


def test_junit_and_the_page_have_the_users_line(pgsim):
    done = pgsim.call("run", pgsim.write(TOO_LARGE), "--format", "junit", "--html", "page.html")
    case = ElementTree.fromstring(done.stdout).find(".//testcase")
    assert "job.py:4" in "".join(case.itertext())
    assert "never fits" in case.find("failure").get("message")
    assert float(case.get("time")) > 0
    assert "job.py:4" in (pgsim.folder / "page.html").read_text()


def test_a_missing_import_suggests_a_stub(pgsim):
    assert "--stub flash_attn" in pgsim.run("import flash_attn.ops")["hint"]


def test_a_stand_in_decides_nothing(pgsim):
    report = pgsim.run(
        "import planner\nif planner.workers() > 2: ray.init()\n", "--stub", "planner"
    )
    assert (report["verdict"], report["failures"][0]["line"]) == ("unknown", 3)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (
            "ray.init(_system_config={'max_pending_lease_requests_per_scheduling_category': 1})",
            "max_pending_lease",
        ),
        (
            "import multiprocessing; multiprocessing.Process(target=print).start()",
            "multiprocessing",
        ),
        ("os.read(os.pipe()[0], 1)", "blocks in native code"),
    ],
)
def test_what_is_not_simulated_fails_by_name(pgsim, source, name):
    report = pgsim.run(source)
    assert (report["failure"], report["failures"][0]["line"]) == ("unsupported", 2)
    assert name in report["failures"][0]["happened"]


def test_another_release_of_ray_is_refused_by_name(pgsim):
    (pgsim.folder / "old").mkdir()
    (pgsim.folder / "old/ray.py").write_text("__version__ = '2.9.3'\n")
    done = pgsim.call("run", pgsim.write(""), PYTHONPATH="old")
    assert done.returncode == 2
    assert "Ray 2.9.3" in done.stderr
