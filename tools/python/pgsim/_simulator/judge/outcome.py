"""How a run ended."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..machine.errors import Raised
from ..machine.sites import Site
from ..runtime.requests import Request


@dataclass
class Outcome:
    verdict: str  # pass, started, fail or unknown.
    summary: str = ""
    failure: str | None = None  # A stable code.
    site: Site = field(default_factory=Site)
    error: Raised | None = None
    is_limit: bool = False  # The simulator ended it, so it says nothing about a real cluster.
    is_standing: bool = False  # The program has not ended, so its waits are worth showing.
    stuck: list[Request] = field(default_factory=list)
    advice: str = ""
