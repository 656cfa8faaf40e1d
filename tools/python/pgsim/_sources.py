"""Turns paths and dictionaries into what the library reads."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._errors import InputError

Path = str | os.PathLike[str]
Input = Path | Mapping[str, Any]
Inputs = Input | Sequence[Input]


def _plain(value: object) -> object:
    """Covers what settings are often made of: paths, OmegaConf's nodes and NumPy's numbers."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r} has no form in JSON")


def json_text(name: str, value: object) -> str:
    try:
        return json.dumps(value, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"<{name}>: {error}") from None


def _source(name: str, given: object) -> _core.Source:
    if isinstance(given, Mapping):
        return _core.Source(f"<{name}>", json_text(name, given))
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"{name} must be a path or a dictionary, not {type(given).__name__}")
    path = os.fsencode(given)
    if not path or b"\0" in path:
        raise InputError(f"{name}: {given!r} is not a path")
    return _core.Source(path, None)


def sources(name: str, given: object) -> list[_core.Source]:
    if isinstance(given, str | bytes) or not isinstance(given, Sequence):
        return [_source(name, given)]
    # A glob that matched nothing must not pass for a check that held.
    if not given:
        raise InputError(f"{name}: the list is empty")
    return [_source(f"{name}[{index}]", one) for index, one in enumerate(given)]


def cluster_sources(name: str, given: object) -> list[_core.Source]:
    """A list of dictionaries is one dump, as from `ray.nodes()`."""
    if isinstance(given, Sequence) and given and all(isinstance(one, Mapping) for one in given):
        return [_core.Source(f"<{name}>", json_text(name, given))]
    return sources(name, given)


def node_descriptions(name: str, given: object) -> list[str]:
    """As for `--nodes`: one group, such as "2x8gpu,96cpu", or a list of them."""
    descriptions = [given] if isinstance(given, str) else given
    if not isinstance(descriptions, Sequence) or not all(
        isinstance(one, str) for one in descriptions
    ):
        raise TypeError(f'{name} must be a text such as "2x8gpu,96cpu", or a list of them')
    if not descriptions:
        raise InputError(f"{name}: the list is empty")
    return list(descriptions)
