"""What programs ask of the operating system: signals, locks on files, and waits that poll."""

import fcntl
import os
import queue
import signal
import threading
import time
from multiprocessing.pool import ThreadPool

import pytest
import ray
from filelock import FileLock


@pytest.fixture(scope="module", autouse=True)
def cluster():
    ray.init(num_cpus=1, include_dashboard=False)
    yield
    ray.shutdown()


@ray.remote
class Box:
    def call(self, function, *arguments):
        return function(*arguments)


def test_an_alarm_interrupts_a_workers_sleep():
    def sleep():
        signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
        signal.alarm(1)
        time.sleep(60)

    with pytest.raises(ZeroDivisionError):
        ray.get(Box.remote().call.remote(sleep))


def test_a_worker_handles_another_processs_signal():
    def listen():
        signal.signal(signal.SIGUSR1, lambda *_: os.environ.update(HEARD="yes"))
        return os.getpid()

    def wait_until_heard():
        while "HEARD" not in os.environ:
            time.sleep(0.1)
        return os.getpid()

    box = Box.remote()
    pid = ray.get(box.call.remote(listen))
    os.kill(pid, signal.SIGUSR1)
    assert ray.get(box.call.remote(wait_until_heard), timeout=30) == pid


def test_a_concurrent_actors_calls_cannot_set_handlers():
    box = Box.options(max_concurrency=2).remote()
    with pytest.raises(ValueError, match="main thread"):
        ray.get(box.call.remote(lambda: signal.signal(signal.SIGUSR1, signal.SIG_IGN)))


def test_a_lock_on_a_file_is_held_until_its_holder_dies(tmp_path):
    path, taken = tmp_path / "lock", tmp_path / "taken"

    def hold():
        with FileLock(path):
            taken.touch()
            time.sleep(600)

    def take():
        with FileLock(tmp_path / "other"), path.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            return "taken"

    holder = Box.remote()
    holder.call.remote(hold)
    while not taken.exists():
        time.sleep(0.1)
    waiting = Box.remote().call.remote(take)
    assert ray.wait([waiting], timeout=3)[0] == []
    ray.kill(holder)
    assert ray.get(waiting, timeout=30) == "taken"


def test_a_loop_that_spins_lets_others_go_on():
    future, answers = Box.remote().call.remote(time.sleep, 0.1).future(), queue.Queue()
    while not future.done():
        pass
    threading.Timer(0.1, answers.put, [future.result()]).start()
    while answers.empty():
        pass
    assert answers.get() is None


def test_a_pool_of_threads_makes_calls():
    box = Box.remote()
    with ThreadPool(2) as pool:
        assert pool.map(lambda x: ray.get(box.call.remote(abs, x)), [-1, -2]) == [1, 2]
