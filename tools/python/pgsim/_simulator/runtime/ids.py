"""Ray's ids, which follow from the run's seed."""

import hashlib
import itertools

_count = itertools.count()
_seed = 0


def begin(seed: int) -> None:
    global _count, _seed
    _count, _seed = itertools.count(), seed


def new_id(size: int, ending: bytes = b"") -> bytes:
    return hashlib.shake_128(b"%d %d" % (_seed, next(_count))).digest(size - len(ending)) + ending


def object_id(task: bytes, index: int) -> bytes:
    return task + (index + 1).to_bytes(4, "little")


def key_of(*parts: object) -> int:
    """A positive number that is the same in every run."""
    return int.from_bytes(hashlib.shake_128(repr(parts).encode()).digest(7), "little") + 1
