"""What a program gets for a call that a dry run does not make."""

from __future__ import annotations

import traceback
from typing import NamedTuple

from .sites import Author, Site, author_of


class LimitError(Exception):
    """The simulator stands in the way, so this says nothing about the program on a real cluster."""


class BadInput(BaseException):
    """The cluster cannot answer for this program. No `except Exception` may hide that."""


class UnsupportedError(LimitError, NotImplementedError):
    def __init__(self, what: str) -> None:
        super().__init__(what if what.startswith("pgsim ") else f"pgsim does not simulate {what}")


# Libraries probe for tools and servers, and expect one of these where there is none.
class RefusedError(LimitError, FileNotFoundError, ConnectionRefusedError):
    pass


class Raised(NamedTuple):
    """What a report needs of an exception. The exception itself would keep its frames alive."""

    kind: str
    message: str
    site: Site
    is_limit: bool
    missing_module: str

    @staticmethod
    def of(error: BaseException, inherited: Site) -> Raised:
        site = inherited
        for frame, line in traceback.walk_tb(error.__traceback__):
            if author_of(frame.f_code.co_filename)[0] is Author.USER:
                site = Site(frame.f_code.co_filename, line)
        chain: list[BaseException] = [error]
        while (
            cause := chain[-1].__cause__ or chain[-1].__context__
        ) is not None and cause not in chain:
            chain.append(cause)
        limit = next((one for one in chain if isinstance(one, LimitError)), None)
        missing = next(
            (one.name for one in chain if isinstance(one, ModuleNotFoundError) and one.name), None
        )
        shown = limit or error
        message = traceback.format_exception_only(shown)[-1].strip().partition(": ")[2]
        return Raised(type(shown).__name__, message, site, limit is not None, missing or "")
