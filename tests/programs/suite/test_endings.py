"""What a caller gets when a call or an actor ends in an unusual way. Real Ray agrees."""

import asyncio
import sys
import time

import pytest
import ray
from ray import exceptions


@pytest.fixture(scope="module", autouse=True)
def cluster():
    ray.init(num_cpus=1, include_dashboard=False)
    yield
    ray.shutdown()


@ray.remote
class Box:
    def __init__(self, function=int):
        function()

    def __repr__(self):
        return "the blue box"

    def call(self, function, *arguments):
        return function(*arguments)


@ray.remote
class Sleeper:
    async def sleep(self, seconds):
        await asyncio.sleep(seconds)
        return seconds

    async def call(self, function):
        return function()


def raising(error):
    def function():
        raise error

    return function


def test_an_actor_that_exits_with_zero_is_not_restarted():
    box = Box.options(max_restarts=1, max_task_retries=1).remote()
    for function in sys.exit, int:
        with pytest.raises(exceptions.ActorDiedError):
            ray.get(box.call.remote(function))


def test_an_exiting_actor_finishes_the_calls_that_are_running():
    sleeper = Sleeper.remote()
    running = sleeper.sleep.remote(1)
    ray.get(sleeper.sleep.remote(0))
    leaving = sleeper.call.remote(ray.actor.exit_actor)
    assert ray.get(running) == 1
    with pytest.raises(exceptions.RayActorError):
        ray.get(leaving)


def test_an_error_shows_its_actor():
    with pytest.raises(KeyError, match="the blue box"):
        ray.get(Box.remote().call.remote(raising(KeyError)))


def test_an_error_that_cannot_be_unpickled_keeps_its_text():
    class PairError(Exception):
        def __init__(self, text, other):
            super().__init__(text)

    def fail():
        raise PairError("out of " + "cheese", 0)

    with pytest.raises(exceptions.UnserializableException, match="out of cheese"):
        ray.get(Box.remote().call.remote(fail))


def test_a_call_that_cancels_itself_has_raised():
    with pytest.raises(exceptions.RayTaskError) as caught:
        ray.get(Sleeper.remote().call.remote(raising(asyncio.CancelledError)))
    assert isinstance(caught.value.cause, exceptions.TaskCancelledError)


def test_a_constructor_that_is_interrupted_ends_its_actor():
    with pytest.raises(exceptions.RayActorError):
        ray.get(Box.remote(raising(KeyboardInterrupt)).call.remote(int), timeout=30)


@pytest.mark.parametrize("returns", [2, "dynamic"])
def test_what_a_generator_yielded_before_its_error_stands(returns):
    @ray.remote(num_returns=returns)
    def count():
        yield 1
        time.sleep(0.1)
        raise KeyError

    first, last = count.remote() if returns == 2 else ray.get(count.remote())
    assert ray.get(first) == 1
    with pytest.raises(KeyError):
        ray.get(last)
