"""What a call gives besides its result: files, logged notes and exceptions."""

import logging
import os
import pathlib
from collections.abc import Iterable

from . import _core
from ._errors import InputError, InternalError


def destination(name: str, given: object) -> pathlib.Path | None:
    """The file that an option such as `html` names. `True` asks for the text alone."""
    if given is None or isinstance(given, bool):
        return None
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"{name} must be a path or True, not {type(given).__name__}")
    if not os.fspath(given):
        raise InputError(f"{name}: the path is empty")
    path = pathlib.Path(given)
    if path.suffix in {".json", ".jsonl", ".yaml", ".yml", ".csv", ".py"}:
        raise InputError(f"{name} names what to write, and will not write over {path}")
    return path


def log_notes(notes: Iterable[str]) -> None:
    for note in notes:
        logging.getLogger("pgsim").warning("note: %s", note)


def raise_errors(errors: Iterable[str], statuses: Iterable[_core.Status]) -> None:
    if message := "\n".join(error for error in errors if error):
        is_internal = _core.Status.INTERNAL_ERROR in statuses
        raise InternalError(message) if is_internal else InputError(message)
