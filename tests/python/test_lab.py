import csv
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pgsim

pytestmark = pytest.mark.usefixtures("tables")

SMALL = {"generate": 60, "nodes": "2x8gpu,96cpu", "seeds": 1, "policies": ["fgd"]}


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nodes.csv").write_text("cpu_milli,memory_mib,gpu\n8000,1000,2\n")
    heading = "cpu_milli,memory_mib,num_gpu,gpu_milli\n"
    Path("halves.csv").write_text(heading + "1000,10,1,500\n")
    Path("wasteful.csv").write_text(heading + "1000,10,1,600\n")


def test_pack_gives_a_row_for_each_trace_and_policy():
    packing = pgsim.pack(
        Path("nodes.csv"), ["halves.csv", "wasteful.csv"], policies=["fgd", "ray"], seeds=2
    )
    # A GPU holds two halves, but only one task of 60%.
    assert [(row.trace, row.policy, row.allocation[130]) for row in packing] == [
        ("halves", "fgd", 100),
        ("halves", "ray", 100),
        ("wasteful", "fgd", 60),
        ("wasteful", "ray", 60),
    ]
    assert packing.rows[2].data["placed_mean"] == 2
    table = csv.DictReader(packing.csv.splitlines())
    assert [row["alloc130_mean"] for row in table] == ["100", "100", "60", "60"]
    assert len(str(packing).splitlines()) == len(packing) + 1


def test_pack_takes_seeds_shards_and_a_plot():
    options = {"policies": "fgd", "seed": 5, "seeds": 4, "per_seed": True, "shard": 2, "shards": 2}
    packing = pgsim.pack("nodes.csv", "halves.csv", plot="plot.svg", **options)
    assert [row.seed for row in packing] == [7, 8]
    assert Path("plot.svg").read_text() == packing.svg
    assert "fgd, seed 8" in "".join(ElementTree.parse("plot.svg").getroot().itertext())


def test_compare_holds_policies_against_ray(scenarios):
    stuck = scenarios / "stuck/gpu_bundle_takes_the_cpu_node.json"
    comparison = pgsim.compare(stuck, policies="best-fit,fgd", seeds=2)
    assert [one["policy"] for one in comparison.data["policies"]] == ["ray", "best-fit", "fgd"]
    assert "gpu_bundle_takes_the_cpu_node" in str(comparison)
    assert "best-fit" in comparison.csv
    with pytest.raises(ValueError, match="plot=True"):
        comparison.svg  # noqa: B018
    both = pgsim.compare([stuck, scenarios / "zero_resource.json"], policies=["fgd"], seeds=1)
    assert len(both.workloads) == 2
    with pytest.raises(ValueError, match="holds 2 workloads"):
        both.data  # noqa: B018


def test_a_saved_workload_replays_as_it_was_generated():
    generated = pgsim.compare(**SMALL, write_workload="saved/mine", plot="plot.svg")
    assert Path("plot.svg").read_text() == generated.svg
    replayed = pgsim.compare(
        nodes=Path("saved/mine/nodes.csv"), tasks="saved/mine/tasks.csv", seeds=1, policies=["fgd"]
    )
    assert replayed.data["policies"] == generated.data["policies"]
    assert replayed.data["gpus"] == 16
    assert pgsim.compare(**SMALL, seed=2).data["policies"] != generated.data["policies"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pgsim.pack("absent.csv", "halves.csv"), "absent.csv: cannot read it"),
        (lambda: pgsim.pack("nodes.csv", []), "tasks: the list is empty"),
        (lambda: pgsim.pack("nodes.csv", "halves.csv", policies=[]), "policies: the list is empty"),
        (lambda: pgsim.pack("nodes.csv", "halves.csv", policies=["fdg"]), "fdg"),
        (lambda: pgsim.pack("nodes.csv", "halves.csv", plot="nodes.csv"), "will not write over"),
        (lambda: pgsim.compare(), "give a scenario"),
        (lambda: pgsim.compare(generate=1), "from 2 to"),
        (lambda: pgsim.compare(generate=9, load=0), "percentage"),
        (lambda: pgsim.compare("job.json", write_workload="mine"), "needs generate"),
    ],
)
def test_bad_input_raises(call, message):
    with pytest.raises(pgsim.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pgsim.pack("nodes.csv", "halves.csv", policy="fgd"), "unknown option 'policy'"),
        (lambda: pgsim.pack(["nodes.csv"], "halves.csv"), "nodes must be the path"),
        (lambda: pgsim.compare(generate="many"), "generate cannot be 'many'"),
        (lambda: pgsim.compare(generate=9, plot=3), "plot must be a path or True"),
    ],
)
def test_a_wrong_call_raises(call, message):
    with pytest.raises(TypeError, match=message):
        call()
