from typing import Any

from ..machine.errors import UnsupportedError


class _NotSimulatedError(UnsupportedError, AttributeError):
    """Also an AttributeError, since Ray probes for some attributes."""


class Facade:
    """Stands for one of Ray's classes. What it lacks fails by name."""

    def __getattr__(self, name: str) -> Any:
        raise _NotSimulatedError(f"Ray's {type(self).__name__}.{name}")
