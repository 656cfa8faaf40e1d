"""Whole lists from Ray's state API, which has limits and no pages.

A list that is cut short is asked for again in parts, each picked by a filter.
"""

import http.client
import re
from collections.abc import Sequence

from .connection import Connection, RefusedError
from .tables import Row

Filter = tuple[str, str, str]

_DEFAULT_LIMIT = 10_000
_MOST_FILTERS = 60  # More would pass the longest URL that the dashboard takes.
# The last column of each tells all rows apart.
_SPLITS = {
    "nodes": ("node_id",),
    "actors": ("actor_id",),
    "workers": ("node_id", "worker_id"),
    "placement_groups": ("creator_job_id", "placement_group_id"),
    "tasks": ("job_id", "name", "task_id"),
}


class StateApi:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._limit = connection, _DEFAULT_LIMIT

    def rows(self, kind: str, states: Sequence[str]) -> tuple[list[Row], bool]:
        """Those in any of these states, and whether they are all."""
        found: list[Row] = []
        is_whole = True
        for state in states:
            rows, has_all = self._gather(kind, [("state", "=", state)], _SPLITS[kind])
            found += rows
            is_whole &= has_all
        # A row that changed its state meanwhile came twice.
        key = _SPLITS[kind][-1]
        newest = sorted(found, key=lambda row: row.get("attempt_number") or 0)
        return list({row[key]: row for row in newest}.values()), is_whole

    def workers(self) -> list[Row]:
        """The live ones, or none if they cannot be had whole."""
        rows, is_whole = self._gather("workers", [("is_alive", "=", "True")], _SPLITS["workers"])
        return rows if is_whole else []

    def _gather(
        self, kind: str, filters: list[Filter], columns: Sequence[str]
    ) -> tuple[list[Row], bool]:
        column, found, is_whole = columns[0], list[Row](), True
        while True:
            rows, is_last = self._page(kind, filters)
            values = sorted({row[column] for row in rows if row.get(column)})
            others = [(column, "!=", value) for value in values]
            if is_last:
                return found + rows, is_whole
            if not values or len(filters) + len(others) > _MOST_FILTERS:
                return found + rows, False
            if len(columns) == 1:
                found += rows
            for value in values if len(columns) > 1 else ():
                part, has_all = self._gather(kind, [*filters, (column, "=", value)], columns[1:])
                found += part
                is_whole &= has_all
            filters = filters + others

    def _page(self, kind: str, filters: list[Filter]) -> tuple[list[Row], bool]:
        reply = self._ask(kind, filters)
        rows: list[Row] = reply["result"]
        withheld = reply["total"] - reply["num_after_truncation"]
        if kind == "tasks" and withheld > 0 and reply["num_after_truncation"] < _DEFAULT_LIMIT:
            # The total also counts old tasks that Ray has forgotten, as a list of none shows.
            withheld -= self._ask(kind, [*filters, ("name", "=", "(no such task)")])["total"]
        is_cut = withheld > 0 or reply["num_filtered"] > len(rows)
        return rows, not is_cut and not reply.get("partial_failure_warning")

    def _ask(self, kind: str, filters: list[Filter]) -> Row:
        timeout = max(1, int(self._connection.timeout))
        query: list[tuple[str, object]] = [
            ("detail", 1),
            ("limit", self._limit),
            ("timeout", timeout),
        ]
        for one in filters:
            query += zip(("filter_keys", "filter_predicates", "filter_values"), one, strict=True)
        try:
            reply: Row = self._connection.get(f"/api/v0/{kind}", query)["data"]["result"]
        except RefusedError as error:
            lower = re.search(r"supported limit (\d+)", str(error))
            if error.status != http.client.BAD_REQUEST or not lower or int(lower[1]) >= self._limit:
                raise
            self._limit = int(lower[1])
            return self._ask(kind, filters)
        if reply.get("warnings") and not reply["result"]:
            raise RefusedError(f"Ray did not list its {kind}: {reply['warnings']!r}", 0)
        return reply
