"""Subprocesses. One that runs Python is simulated, since it may be a second driver."""

from __future__ import annotations

import io
import multiprocessing.process
import os
import re
import shlex
import signal
import subprocess
import sys
from types import SimpleNamespace
from typing import IO, Any

from . import guard, scripts, system, threads
from .errors import UnsupportedError
from .kernel import Fiber, kernel, real_clock, real_sleep
from .process import Process

_RealPopen: Any = subprocess.Popen
_FORKS = {"os.fork", "os.forkpty", "os.exec", "os.posix_spawn", "os.spawn"}


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._data = bytearray()
        self._readers: list[Fiber] = []
        self._is_over = False

    def readable(self) -> bool:
        return True

    writable = readable

    def write(self, data: Any) -> int:
        self._data += data
        self._wake()
        return len(data)

    def finish(self) -> None:
        self._is_over = True
        self._wake()

    close = finish

    def _wake(self) -> None:
        while self._readers:
            kernel.wake(self._readers.pop())

    def readinto(self, buffer: Any) -> int:
        while not self._data and not self._is_over:
            self._readers.append(kernel.current)
            kernel.block("a pipe")
        count = min(len(buffer), len(self._data))
        buffer[:count] = self._data[:count]
        del self._data[:count]
        return count


def _as_text(pipe: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(pipe, "utf-8", write_through=True)


class PythonChild:
    """Has the methods of `subprocess.Popen`."""

    def __init__(self, args: Any, words: list[str], **options: Any) -> None:
        parent = kernel.current.process
        folder = os.path.abspath(options.get("cwd") or parent.folder)
        environment = os.environ if options.get("env") is None else options["env"]
        self.process = Process(parent.host, dict(environment), folder)
        self.process.label, self.process.is_driver = f"the driver {words[0]}", True
        self.process.parent, self.process.on_death = parent, self._end
        self.args, self.pid = args, self.process.pid
        self.returncode: int | None = None
        self.error: BaseException | None = None
        self._waiters: list[Fiber] = []
        self._is_text = any(
            options.get(name) for name in ("text", "universal_newlines", "encoding")
        )
        self._pipes = {
            name: _Pipe()
            for name in ("stdin", "stdout", "stderr")
            if options.get(name) == subprocess.PIPE
        }
        self.stdin, self.stdout, self.stderr = (
            self._own_end(name) for name in ("stdin", "stdout", "stderr")
        )
        streams = {
            name: self._childs_end(name, options.get(name))
            for name in ("stdin", "stdout", "stderr")
        }
        if options.get("stderr") == subprocess.STDOUT:
            streams["stderr"] = streams["stdout"]
        threads.start_in(self.process, lambda: self._run(words, streams), "MainThread")

    def _own_end(self, name: str) -> Any:
        pipe = self._pipes.get(name)
        return _as_text(pipe) if pipe is not None and self._is_text else pipe

    def _childs_end(self, name: str, given: Any) -> IO[str]:
        if name in self._pipes:
            return _as_text(self._pipes[name])
        if given is None or given == subprocess.STDOUT:
            return getattr(sys, f"__{name}__")  # type: ignore[no-any-return]
        target = (
            os.devnull
            if given == subprocess.DEVNULL
            else os.dup(given if isinstance(given, int) else given.fileno())
        )
        return open(target, "r" if name == "stdin" else "w", buffering=1)

    def _run(self, words: list[str], streams: dict[str, IO[str]]) -> None:
        vars(sys).update(streams)
        status, self.error = scripts.run_main(words)
        scripts.wind_down()
        kernel.end(self.process)
        self.process.on_death(status)

    def _end(self, status: int) -> None:
        self.returncode = status
        for pipe in self._pipes.values():
            pipe.finish()
        for fiber in self._waiters:
            kernel.wake(fiber)

    def poll(self) -> int | None:
        kernel.spend(1e-3)
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        end = None if timeout is None else kernel.now + timeout
        while self.returncode is None:
            if end is not None and kernel.now >= end:
                raise subprocess.TimeoutExpired(self.args, timeout or 0)
            self._waiters.append(kernel.current)
            kernel.block_for("a subprocess", None if end is None else end - kernel.now)
        return self.returncode

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin is not None:
            if input:
                self.stdin.write(input)
            self.stdin.close()
        self.wait(timeout)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def __enter__(self) -> PythonChild:
        return self

    def __exit__(self, *_: object) -> None:
        self.communicate()


def _words_of(args: Any, shell: bool) -> list[str]:
    if not isinstance(args, str | bytes | os.PathLike):
        return [os.fsdecode(word) for word in args]
    text = os.fsdecode(args)
    return shlex.split(text) if shell and not re.search(r"[|&;<>$`*]", text) else [text]


def _python_words(words: list[str]) -> list[str] | None:
    """The words after `python`, if this is a command that can be simulated."""
    if words[:2] == ["ray", "status"]:
        return ["-c", "from ray.scripts.scripts import cli; cli()", *words[1:]]
    if not words or words[0] not in (sys.executable, "python", "python3"):
        return None
    rest = words[1:]
    while rest and rest[0] in ("-u", "-B"):
        del rest[0]
    return rest if rest and (rest[0] in ("-", "-c", "-m") or rest[0].endswith(".py")) else None


class Popen(_RealPopen):  # type: ignore[misc]
    def __new__(cls, args: Any, *rest: Any, **options: Any) -> Any:
        words = _words_of(args, options.get("shell", False))
        python = _python_words(words)
        # Started for real, a driver would start a real Ray.
        if python is not None and not rest and (guard.guards("subprocess") or python[0] != "-m"):
            return PythonChild(args, python, **options)
        if guard.guards("subprocess"):
            raise guard.refuse("subprocess", f"start the subprocess {shlex.join(words)[:80]}")
        return super().__new__(cls)

    def __init__(self, *arguments: Any, env: Any = None, **options: Any) -> None:
        variables = {**(os.environ if env is None else env), **guard.for_subprocesses()}
        super().__init__(*arguments, env=variables, **options)
        system.real_children.add(self.pid)


def _start_process(process: multiprocessing.process.BaseProcess) -> None:
    raise UnsupportedError(
        "multiprocessing, whose processes would be copies of the whole simulation"
    )


def _audit(event: str, _: tuple[Any, ...]) -> None:
    if event in _FORKS and guard.guards("subprocess"):
        raise guard.refuse("subprocess", f"call {event}")


def install() -> None:
    # Real subprocesses take real time.
    vars(subprocess).update(Popen=Popen, _time=real_clock, time=SimpleNamespace(sleep=real_sleep))
    vars(os).update(system=lambda command: subprocess.call(command, shell=True) << 8)
    multiprocessing.process.BaseProcess.start = _start_process  # type: ignore[method-assign, assignment]
    sys.addaudithook(_audit)
