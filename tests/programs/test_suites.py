import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
SUITE = Path(__file__).with_name("suite")
ONE_HANGS = """
import ray

def test_hangs():
    ray.init(num_cpus=1)
    try:
        ray.get(ray.remote(num_gpus=1)(lambda: 1).remote())
    finally:
        ray.shutdown()

def test_follows():
    open("made.txt", "w").close()
    assert ray.get(ray.remote(lambda: 1).remote()) == 1
"""


def python(pgsim, *words):
    variables = {
        "PYTHONPATH": str(ROOT / "build/tools/python"),
        "PYTEST_PLUGINS": "pgsim.pytest_plugin",
        "TMPDIR": str(pgsim.folder.parent / "tmp"),
    }
    return subprocess.run(
        [pgsim.python, *words],
        cwd=pgsim.folder,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_suite_passes_on_the_simulator(pgsim):
    done = python(pgsim, "-m", "pytest", "--pgsim", "-q", "-p", "no:cacheprovider", SUITE)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_a_test_that_hangs_fails_with_the_report_and_the_next_one_runs(pgsim):
    (pgsim.folder / "test_mine.py").write_text(ONE_HANGS)
    for done in python(pgsim, "-m", "pytest", "--pgsim"), pgsim.call("run", "-m", "pytest"):
        assert done.returncode == 1
        assert "1 failed, 1 passed" in done.stdout + done.stderr
        assert "test_mine.py:7" in done.stdout + done.stderr
        assert not (pgsim.folder / "made.txt").exists()


def test_the_fixture_says_that_it_needs_the_option(pgsim):
    (pgsim.folder / "test_mine.py").write_text("def test_it(pgsim_cluster): pass\n")
    assert "needs pytest --pgsim" in python(pgsim, "-m", "pytest").stdout


def test_the_python_module_runs_programs(pgsim):
    job = pgsim.write("assert sys.argv[1:] == ['a b']; ray.init(); assert len(ray.nodes()) == 5")
    options = {"cluster": str(pgsim.cluster), "arguments": ["a b"], "budget": 2}
    source = f"import pgsim; print(pgsim.check({job!r}, **{options}).verdict)"
    assert python(pgsim, "-c", source).stdout.split()[-1] == "passed"


def test_described_nodes_reach_programs_and_suites(pgsim):
    check = "assert len(ray.nodes()) == 2 and ray.cluster_resources()['GPU'] == 16"
    job = pgsim.write(f"ray.init(); {check}")
    assert pgsim.call("run", "--nodes", "2x8gpu,96cpu", job).returncode == 0
    (pgsim.folder / "test_mine.py").write_text(
        f"import ray\ndef test_option(pgsim_cluster): pgsim_cluster.start(); {check}\n"
        "def test_argument(pgsim_cluster):\n"
        "    assert pgsim_cluster.start(nodes=['1cpu', '1gpu']).nodes == ['cpu-0', 'gpu-0']\n"
    )
    done = python(pgsim, "-m", "pytest", "--pgsim", "--pgsim-nodes", "2x8gpu,96cpu")
    assert "2 passed" in done.stdout, done.stdout + done.stderr
