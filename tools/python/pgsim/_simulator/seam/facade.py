from typing import Any

from ..machine.errors import Unsupported


class _NotSimulated(Unsupported, AttributeError):
    """Also an AttributeError, since Ray probes for some attributes."""


class Facade:
    """Stands for one of Ray's classes. What it lacks fails by name."""

    def __getattr__(self, name: str) -> Any:
        raise _NotSimulated(f"Ray's {type(self).__name__}.{name}")
