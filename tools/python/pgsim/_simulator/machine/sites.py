"""Whose code a frame runs, and which of the user's lines is behind it."""

from __future__ import annotations

import enum
import functools
import linecache
import os
import sysconfig
from types import FrameType
from typing import NamedTuple

_OWN = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_STANDARD = os.path.dirname(os.__file__) + os.sep
_INSTALLED = ("site-packages", "dist-packages")
_INSTALLED_ROOTS = tuple(
    {sysconfig.get_path("purelib") + os.sep, sysconfig.get_path("platlib") + os.sep}
)
_RAY_LIBRARIES = {"air", "data", "llm", "rllib", "serve", "train", "tune"}
_START = os.getcwd() + os.sep

# Installed packages that count as the user's own.
adopted: set[str] = set()


class Author(enum.Enum):
    PLUMBING = enum.auto()  # Python, Ray's core or pgsim.
    RAY_LIBRARY = enum.auto()
    PACKAGE = enum.auto()
    USER = enum.auto()


class Site(NamedTuple):
    file: str = ""
    line: int = 0
    library: str = ""  # Through which the user's line made the call.

    @property
    def shown_file(self) -> str:
        return self.file.removeprefix(_START)

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    def __str__(self) -> str:
        if not self.file:
            return f"inside {self.library or 'Ray'}"
        through = f"  (through {self.library})" if self.library else ""
        return f"{self.shown_file}:{self.line}  {self.source[:100]}".rstrip() + through


@functools.cache
def author_of(file: str) -> tuple[Author, str]:
    """With the name of the library, if it is one."""
    parts = file.split(os.sep)
    depth = max((at for at, part in enumerate(parts) if part in _INSTALLED), default=None)
    if depth is None:
        depth = next(
            (root.count(os.sep) - 1 for root in _INSTALLED_ROOTS if file.startswith(root)), None
        )
    if file.startswith((_OWN, "<frozen", "<string>")) or (
        depth is None and file.startswith(_STANDARD)
    ):
        return Author.PLUMBING, ""
    if depth is None:
        return Author.USER, ""
    package, inner, *_ = *parts[depth + 1 :], "", ""
    package = package.removesuffix(".py")
    if package in adopted:
        return Author.USER, ""
    if package != "ray":
        return Author.PACKAGE, package
    return (
        (Author.RAY_LIBRARY, f"ray.{inner}") if inner in _RAY_LIBRARIES else (Author.PLUMBING, "")
    )


def site_of(frame: FrameType | None, inherited: Site = Site()) -> Site:  # noqa: B008
    """The innermost of the user's lines. A library's own thread has none, and inherits one."""
    library = ""
    while frame is not None:
        author, name = author_of(frame.f_code.co_filename)
        if author is Author.USER:
            return Site(frame.f_code.co_filename, frame.f_lineno, library)
        if author is Author.RAY_LIBRARY or not library:
            library = name or library
        frame = frame.f_back
    return inherited._replace(library=inherited.library or library)


def nearest_author(frame: FrameType | None) -> Author:
    """The user or one of Ray's libraries, whichever comes first going outwards."""
    found = Author.PLUMBING
    while frame is not None:
        author = author_of(frame.f_code.co_filename)[0]
        if author is Author.USER or author is Author.RAY_LIBRARY:
            return author
        if author is Author.PACKAGE:
            found = author
        frame = frame.f_back
    return found
