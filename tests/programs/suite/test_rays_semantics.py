"""Plain tests of Ray, which pass on real Ray as they do on the simulator."""

import asyncio
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
import ray
from ray import exceptions
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

import counter


@pytest.fixture(scope="module", autouse=True)
def address():
    runtime_env = {"env_vars": {"PYTHONPATH": str(Path(__file__).parent)}}
    started = ray.init(
        num_cpus=2, num_gpus=2, namespace="tests", runtime_env=runtime_env, include_dashboard=False
    )
    yield started.address_info["address"]
    ray.shutdown()


@ray.remote
class Box:
    def call(self, function, *arguments):
        return function(*arguments)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


def free_gpus():
    return ray.available_resources().get("GPU", 0)


def test_each_worker_has_its_own_modules_environment_and_random_numbers():
    a, b = Box.remote(), Box.remote()
    assert ray.get([box.call.remote(counter.count) for box in (a, a, b)]) == [1, 2, 1]
    ray.get(a.call.remote(lambda: os.environ.update(MINE="a")))
    assert ray.get([box.call.remote(lambda: os.getenv("MINE")) for box in (a, b)]) == ["a", None]
    ray.get([box.call.remote(lambda: random.seed(1)) for box in (a, b)])
    first, second = ray.get([box.call.remote(lambda: random.random()) for box in (a, b)])
    assert first == second
    assert counter.calls == []


def test_an_actor_lives_as_long_as_a_value_holds_its_handle():
    box = Box.options(num_gpus=1).remote()
    assert ray.get(box.call.remote(lambda: os.environ["CUDA_VISIBLE_DEVICES"])) in ("0", "1")
    held = ray.put([box])
    del box
    time.sleep(1)
    assert free_gpus() == 1
    del held
    assert eventually(lambda: free_gpus() == 2)


def test_a_queued_call_keeps_a_pending_actor():
    holder = Box.options(num_gpus=2).remote()
    ray.get(holder.call.remote(int))
    answer = Box.options(num_gpus=1).remote().call.remote(int, "7")
    with pytest.raises(exceptions.GetTimeoutError):
        ray.get(answer, timeout=1)
    ray.kill(holder)
    assert ray.get(answer) == 7


def test_a_task_that_waits_lends_its_cpus():
    inner = ray.remote(num_cpus=2)(lambda: 5)
    assert ray.get(ray.remote(num_cpus=2)(lambda: ray.get(inner.remote())).remote()) == 5


def test_async_and_threaded_actors_overlap_their_calls():
    @ray.remote
    class Gate:
        def __init__(self):
            self.opened = asyncio.Event()

        async def wait(self):
            return await self.opened.wait()

        async def open(self):
            self.opened.set()

    gate, threaded = Gate.remote(), Box.options(max_concurrency=2).remote()
    waiting = threaded.call.remote(lambda: ray.get(gate.wait.remote()))
    assert ray.wait([waiting], timeout=1)[0] == []
    threaded.call.remote(lambda: ray.get(gate.open.remote()))
    assert ray.get(waiting) is True


def test_a_generators_error_is_its_last_item():
    @ray.remote
    def count():
        yield 0
        yield 1
        raise KeyError

    *items, last = count.remote()
    assert ray.get(items) == [0, 1]
    with pytest.raises(KeyError):
        ray.get(last)


def test_an_actor_restarts_as_often_as_it_may():
    box = Box.options(max_restarts=1).remote()
    assert ray.get(box.call.remote(counter.count)) == 1
    ray.wait([box.call.remote(lambda: os._exit(1))])
    assert ray.get(box.call.options(max_task_retries=-1).remote(counter.count)) == 1
    with pytest.raises(exceptions.RayActorError):
        ray.get(box.call.remote(lambda: os._exit(1)))


def test_a_task_is_retried_for_the_errors_that_it_names():
    tally = Box.remote()

    @ray.remote(max_retries=5, retry_exceptions=[KeyError])
    def flaky():
        attempt = ray.get(tally.call.remote(counter.count))
        raise (KeyError if attempt < 3 else IndexError)(attempt)

    with pytest.raises(IndexError, match="3"):
        ray.get(flaky.remote())


def test_a_cancelled_task_says_so():
    @ray.remote(num_gpus=3)
    def too_large():
        pass

    pending = too_large.remote()
    ray.cancel(pending)
    with pytest.raises(exceptions.TaskCancelledError):
        ray.get(pending)


def test_a_running_task_crashes_with_its_group():
    group, tally = ray.util.placement_group([{"CPU": 1}]), Box.remote()

    @ray.remote(max_retries=0, scheduling_strategy=PlacementGroupSchedulingStrategy(group))
    def long():
        tally.call.remote(counter.count)
        time.sleep(600)

    running = long.remote()
    assert eventually(lambda: ray.get(tally.call.remote(lambda: len(counter.calls))))
    ray.util.remove_placement_group(group)
    with pytest.raises(exceptions.WorkerCrashedError):
        ray.get(running)


def test_a_second_driver_leaves_only_what_is_detached(address):
    driver = f"""
import ray
ray.init({address!r}, namespace="tests")
Actor = ray.remote(num_gpus=1)(type("Actor", (), {{"ready": lambda self: 1}}))
actors = [Actor.options(name="stays", lifetime="detached").remote(), Actor.remote()]
ray.get([actor.ready.remote() for actor in actors])
"""
    subprocess.run([sys.executable, "-c", driver], check=True)
    assert eventually(lambda: free_gpus() == 1)
    assert ray.get(ray.get_actor("stays").ready.remote()) == 1
    ray.kill(ray.get_actor("stays"))
