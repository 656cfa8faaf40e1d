"""Takes a snapshot, for the function and for the command."""

import json
import sys
import time
from pathlib import Path

from .._errors import InputError
from . import dashboard, document, gcs
from .connection import Connection, NotHttpError
from .tables import Row, Tables

# Ray's lists lag by up to a second and its free amounts by up to five, so they may not add up.
_READINGS = 3
_PAUSE_SECONDS = 3
_BAD_INPUT, _INCOMPLETE = 2, 3


def _read(connection: Connection) -> Tables:
    try:
        return dashboard.read(connection)
    except NotHttpError:
        if connection.has_scheme:
            raise
    return gcs.read(connection.address, connection.timeout)


def take(address: str, timeout: float) -> Row:
    connection = Connection(address, timeout)
    for reading in range(_READINGS):
        time.sleep(_PAUSE_SECONDS if reading else 0)
        try:
            snapshot = document.compose(_read(connection), time.time())
        except (LookupError, TypeError, AttributeError, ValueError, SyntaxError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"{connection.address} does not answer as Ray does: {error!r}"
            ) from error
        if snapshot["incomplete"] or document.adds_up(snapshot):
            break
    return snapshot


def _text_of(snapshot: Row) -> str:
    """One line for each row, so that a message's line number shows it."""

    def field(key: str, value: object) -> str:
        if not isinstance(value, list) or not value:
            return f"{json.dumps(key)}: {json.dumps(value)}"
        return f"{json.dumps(key)}: [\n  " + ",\n  ".join(map(json.dumps, value)) + "]"

    return "{" + ",\n ".join(field(*entry) for entry in snapshot.items()) + "}\n"


def _summary(snapshot: Row) -> str:
    states = [group["state"] for group in snapshot["placement_groups"]]
    counts = [
        f"nodes: {len(snapshot['nodes'])}",
        f"placement groups: {len(states)} ({len(states) - states.count('CREATED')} pending)",
    ]
    for kind in "actors", "tasks":
        waiting = sum("node_id" not in one for one in snapshot[kind])
        counts.append(f"{kind}: {len(snapshot[kind])} ({waiting} pending)")
    return ", ".join(counts)


def main(address: str, output: str, timeout: str) -> int:
    try:
        snapshot = take(address, float(timeout))
        if output == "-":
            print(_text_of(snapshot), end="", flush=True)
        else:
            Path(output).write_text(_text_of(snapshot))
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return _BAD_INPUT
    print(f"note: {_summary(snapshot)}", file=sys.stderr)
    for gap in snapshot["incomplete"]:
        print(f"warning: {gap}", file=sys.stderr)
    return _INCOMPLETE if snapshot["incomplete"] else 0
