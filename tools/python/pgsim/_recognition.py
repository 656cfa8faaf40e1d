"""Tells scenario files from the other JSON and YAML of a project that pytest searches.

To take another program's file would break a run that has nothing to do with pgsim, so this asks
for more than the command does in a folder that it was given. Few files get as far as the native
module.
"""

import difflib
import enum
import os
import re
from pathlib import Path

_BYTES_FROM_EACH_END = 1 << 16


def _key(names: str, value: str = "") -> re.Pattern[str]:
    return re.compile(rf"""(?<![\w./-])(?:{names})["']?[ \t]*:\s*{value}""")


_OP = _key("op", r"""["']?(\w*)""")
_STEPS = _key("steps")
# A cluster alone may be checked too: one with work on it, or nodes that share a host's GPUs.
_SOMETHING_TO_CHECK = {"op": _OP, "steps": _key("steps", r"\[\s*\]"), "hosts": _key("hosts")}
_PLACE = _key("nodes|cluster|hosts")
_RESOURCES = _key("resources")
_RAY_RESOURCE = _key("CPU|GPU")
_MACHINE = _key("instance_type")
_CLUSTER_FILE = _key("cluster", r"""[-\["'\s]{0,99}[^\s"',]{1,999}\.(?:ya?ml|json)\b""")
_SCHEMA = re.compile(r"(?:pgsim|scenario)\.schema\.json")


class Likeness(enum.Enum):
    NONE = enum.auto()
    SOME = enum.auto()  # It may be a scenario with faults, or another program's file.
    FULL = enum.auto()


def likeness_to_scenario(path: Path) -> Likeness:
    try:
        text = _ends_of(path)
    except OSError:
        return Likeness.NONE
    if not any(word in text and key.search(text) for word, key in _SOMETHING_TO_CHECK.items()):
        return Likeness.NONE
    has_cluster = _describes_ray_cluster(text)
    if not has_cluster and not (_STEPS.search(text) and _PLACE.search(text)):
        return Likeness.NONE
    try:
        from . import _core
    except Exception:
        # What is most likely a scenario must fail for want of the module, and not vanish.
        is_likely = has_cluster and _STEPS.search(text) and _PLACE.search(text)
        return Likeness.FULL if is_likely else Likeness.NONE
    name = os.fsencode(path)
    if not _core.holds_scenario(name):
        return Likeness.NONE
    if has_cluster and _names_an_op(text, _core.op_names()):
        return Likeness.FULL
    cases = _core.answer(_core.Question.EXPAND, [_core.Source(name, None)], _core.Options())
    is_valid = _PLACE.search(text) and any(not case.error for case in cases)
    return Likeness.FULL if is_valid else Likeness.SOME


def _ends_of(path: Path) -> str:
    """A file of data may be huge. Only ASCII matters, whatever the encoding."""
    with path.open("rb") as file:
        content = file.read(_BYTES_FROM_EACH_END)
        file.seek(max(len(content), file.seek(0, os.SEEK_END) - _BYTES_FROM_EACH_END))
        content += file.read(_BYTES_FROM_EACH_END)
    return content.replace(b"\0", b"").decode("ascii", "ignore")


def _describes_ray_cluster(text: str) -> bool:
    return bool(
        (_RESOURCES.search(text) and _RAY_RESOURCE.search(text))
        or (_PLACE.search(text) and _MACHINE.search(text))
        or _CLUSTER_FILE.search(text)
        or _SCHEMA.search(text)
    )


def _names_an_op(text: str, ops: list[str]) -> bool:
    """A slip of the finger counts."""
    return any(difflib.get_close_matches(word, ops, cutoff=0.75) for word in set(_OP.findall(text)))
