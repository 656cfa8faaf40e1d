"""What the command or the library asks for."""

from __future__ import annotations

import hashlib
import os
import shlex
from dataclasses import dataclass, field
from typing import Any

from ... import _core

Result = dict[str, Any]  # As the library's `Result` has it.

BAD_INPUT, FAULT = 2, 4
_CORE_OPTIONS = (
    "json",
    "colour",
    "full",
    "fixes",
    "page",
    "trace",
    "nodes",
    "overrides",
    "cluster_name",
    "bugs",
)


@dataclass
class Request:
    question: str = "run"
    program: str = ""
    module: str = ""
    arguments: list[str] = field(default_factory=list)
    replay_prefix: str = ""
    json: bool = False
    colour: bool = False
    full: bool = False
    fixes: bool = True
    page: bool = False
    trace: bool = False
    cluster: list[dict[str, Any]] = field(default_factory=list)
    instance_types: list[dict[str, Any]] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    cluster_name: str = ""
    bugs: list[str] = field(default_factory=list)
    ray: str = ""
    kill_each_node: bool = False
    copies: int = 0
    seed: int = 1
    replay: str = ""
    budget: int | None = None
    timeout: float | None = None
    horizon: float | None = None
    stubs: list[str] = field(default_factory=list)
    isolated: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)
    scratch: str = ""

    @property
    def name(self) -> str:
        return self.module or os.path.basename(self.program)

    @property
    def has_cluster(self) -> bool:
        return bool(self.cluster or self.nodes)

    @property
    def words(self) -> list[str]:
        """What follows `python`."""
        return [*(["-m", self.module] if self.module else [self.program]), *self.arguments]

    def mark(self, lost_node: str) -> str:
        """It ties a token to the command, and not to the program's text, which may gain a
        `print`.
        """
        return hashlib.sha256(
            repr((self.name, self.arguments, self.bugs, self.copies, lost_node)).encode()
        ).hexdigest()[:8]

    def replay_command(self, token: str) -> str:
        return f"{self.replay_prefix} {token}" + (
            f" -- {shlex.join(self.arguments)}" if self.arguments else ""
        )

    def error_result(self, status: int, message: str) -> Result:
        cause = message if status == BAD_INPUT else f"pgsim itself failed: {message}"
        has_place = ":" in cause.partition(" ")[0]
        return {
            "status": status,
            "error": cause if has_place else f"{self.program or self.module}: {cause}",
        }

    def core_options(self, release: str) -> _core.Options:
        options = _core.Options()
        for name in _CORE_OPTIONS:
            setattr(options, name, getattr(self, name))
        for name in "cluster", "instance_types":
            setattr(
                options,
                name,
                [_core.Source(one["name"], one["text"]) for one in getattr(self, name)],
            )
        options.ray = release
        return options
