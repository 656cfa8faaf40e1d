"""The library's results as Python objects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    from typing_extensions import Self


class Result:
    """The answer for one scenario, or for several: a matrix, a folder or a list.

    It prints as the text report, is true if all passed, and iterates over single scenarios.
    """

    def __init__(self, cases: list[_core.Result], options: _core.Options) -> None:
        self._cases = cases
        self._options = options

    @property
    def passed(self) -> bool:
        """Whether the command would exit with 0."""
        return self._worst.status == _core.Status.PASSED

    @property
    def undecided(self) -> bool:
        """Whether the command would exit with 3: nothing failed, but a budget ran out."""
        return self._worst.status == _core.Status.UNDECIDED

    @property
    def verdict(self) -> str:
        """The first word of the report. Of several, that of the first to set the exit status."""
        return self._worst.verdict

    @property
    def name(self) -> str:
        """The name of the one scenario."""
        return self._only.name

    @cached_property
    def data(self) -> dict[str, Any]:
        """What `--format json` prints for the one scenario. `result[key]` reads from it."""
        data: dict[str, Any] = json.loads(self._only.json)
        return data

    @property
    def notes(self) -> list[str]:
        """How the input was taken, where that is not plain. These are logged too."""
        return list(dict.fromkeys(note for case in self._cases for note in case.notes))

    @property
    def html(self) -> str:
        """The page that `--html` writes. It needs no other file."""
        if not self._options.page:
            raise ValueError("no page was made; give run or check html=True, or the path to write")
        return _core.html_report(self._cases)

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def __iter__(self) -> Iterator[Self]:
        return (type(self)([case], self._options) for case in self._cases)

    def __len__(self) -> int:
        return len(self._cases)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        text = "".join(case.text for case in self._cases)
        if len(self) > 1 and self.verdict:
            text += _core.summary(self._cases, self._options)
        return text.rstrip("\n")

    @property
    def _worst(self) -> _core.Result:
        status = reduce(_core.worst, (case.status for case in self._cases))
        return next(case for case in self._cases if case.status == status)

    @property
    def _only(self) -> _core.Result:
        if len(self) > 1:
            raise ValueError(f"this result holds {len(self)} scenarios; iterate over it for each")
        return self._cases[0]


class CheckResult(Result):
    """The answer of `check`. Each property is true if it is the verdict of every scenario."""

    @property
    def always(self) -> bool:
        return self._all("always")

    @property
    def sometimes(self) -> bool:
        return self._all("sometimes")

    @property
    def never(self) -> bool:
        return self._all("never")

    def _all(self, verdict: str) -> bool:
        return all(case.verdict == verdict for case in self._cases)
