"""Large results stay on the node that made them, and are lost with it."""

import types

import pytest
import ray
from ray import exceptions
from ray.cluster_utils import Cluster

NODE = {"node_ip_address": "127.0.0.1", "object_store_memory": 80 << 20}
QUICK_TO_NOTICE = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_failure_threshold": 4,
}


@pytest.fixture(scope="module")
def loss():
    """Results that were made on one node, which another has replaced."""

    def large(*_):
        return ray.get_runtime_context().get_node_id(), bytes(200_000)

    def stream():
        yield large()
        yield large()

    task = ray.remote(large)
    maker = ray.remote(num_cpus=0.1, max_restarts=1)(type("Maker", (), {"make": large}))
    cluster = Cluster()
    cluster.add_node(num_cpus=0, include_dashboard=False, _system_config=QUICK_TO_NOTICE, **NODE)
    ray.init(cluster.address)
    old = cluster.add_node(num_cpus=2, **NODE)
    actor = maker.remote()
    results = {
        "task": task.remote(),
        "chain": task.remote(task.remote(task.remote())),
        "item": list(ray.remote(stream).remote())[1],
        "method": actor.make.options(max_task_retries=-1).remote(),
        "method without retries": actor.make.remote(),
        "task without retries": task.options(max_retries=0).remote(),
        "fetched": task.options(max_retries=0).remote(),
    }
    ray.wait(list(results.values()), num_returns=len(results), fetch_local=False)
    ray.get(results["fetched"])
    cluster.remove_node(old, allow_graceful=False)
    without_room = ray.wait([results["task"]], timeout=4)[0]
    new = cluster.add_node(num_cpus=2, **NODE)
    yield types.SimpleNamespace(results=results, old=old, new=new, without_room=without_room)
    ray.shutdown()
    cluster.shutdown()


def test_a_lost_result_needs_room_to_be_made_again(loss):
    assert loss.without_room == []


@pytest.mark.parametrize("name", ["task", "chain", "item", "method"])
def test_a_lost_result_is_made_again(loss, name):
    assert ray.get(loss.results[name], timeout=60)[0] == loss.new.node_id


@pytest.mark.parametrize("name", ["task without retries", "method without retries"])
def test_without_retries_it_stays_lost(loss, name):
    with pytest.raises(exceptions.ObjectReconstructionFailedError):
        ray.get(loss.results[name], timeout=60)


def test_a_copy_on_another_node_serves(loss):
    assert ray.get(loss.results["fetched"])[0] == loss.old.node_id
