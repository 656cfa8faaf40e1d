from pathlib import Path

import pytest
import ray

CLUSTER = Path(__file__).parents[3] / "scenarios/clusters/raycluster.yaml"


@ray.remote(num_gpus=8, max_restarts=1)
class Trainer:
    pass


def test_an_actor_moves_when_its_node_is_lost(pgsim_cluster):
    pgsim_cluster.start(CLUSTER)
    trainer = Trainer.remote()
    first = pgsim_cluster.node_of(trainer)
    pgsim_cluster.kill_node(first)
    assert first not in pgsim_cluster.nodes
    assert pgsim_cluster.node_of(trainer) in pgsim_cluster.nodes[1:]


def test_a_group_that_needs_every_node_does_not_come_back(pgsim_cluster):
    pgsim_cluster.start(CLUSTER)
    group = ray.util.placement_group([{"GPU": 1}] * 4, strategy="STRICT_SPREAD")
    nodes = pgsim_cluster.nodes_of(group)
    assert sorted(nodes) == ["gpu-0", "gpu-1", "gpu-2", "gpu-3"]
    pgsim_cluster.kill_node(nodes[0])
    assert pgsim_cluster.nodes_of(group) == [None, *nodes[1:]]
    assert [one["state"] for one in pgsim_cluster.placements()["groups"]] == ["RESCHEDULING"]


def test_an_unknown_node_is_named(pgsim_cluster):
    with pytest.raises(ValueError, match=r"'gpu-9'.*gpu-3"):
        pgsim_cluster.start(CLUSTER).kill_node("gpu-9")
