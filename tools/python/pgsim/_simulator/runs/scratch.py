"""The folder in which a dry run's writes land."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import itertools
import os
import shutil
import tempfile

from ..machine.errors import BadInput

# tools/guard/overlay.cc keeps the mirror, and marks the links that stand for unchanged files.
_WORK, _MIRROR, _UNCHANGED = ".pgsim", "mirror", "/./."
_HOME, _ELSEWHERE = "home", "elsewhere"
_CACHES = {"__pycache__", ".pytest_cache"}


class Scratch:
    def __init__(self, given: str, purpose: object) -> None:
        """By default, one command has the same folder each time, so that its report is the same
        too.
        """
        self._is_given = bool(given)
        if given and os.path.exists(given) and (not os.path.isdir(given) or os.listdir(given)):
            raise BadInput(f"--scratch takes an empty or new folder, and {given} is neither")
        self.path = (
            os.path.realpath(given)
            if given
            else self._claim(hashlib.sha256(repr(purpose).encode()).hexdigest()[:8])
        )
        self.temporary = os.path.join(self.path, _WORK, "tmp")
        self._start = os.getcwd()
        try:
            os.makedirs(self.temporary)
        except OSError as error:
            raise BadInput(f"cannot make the scratch folder: {error}") from None

    def _claim(self, name: str) -> str:
        parent = os.path.join(os.path.realpath(tempfile.gettempdir()), f"pgsim-{os.getuid()}")
        os.makedirs(parent, 0o700, exist_ok=True)
        if os.lstat(parent).st_uid != os.getuid() or os.path.islink(parent):
            raise BadInput(f"{parent} is someone else's; give --scratch")
        for attempt in itertools.count(1):
            path = os.path.join(parent, name if attempt == 1 else f"{name}-{attempt}")
            os.makedirs(path, exist_ok=True)
            # The lock lasts as long as this process and its runs do.
            self._lock = os.open(path, os.O_RDONLY)
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            os.close(self._lock)
        _empty(path)
        return path

    def clear(self) -> None:
        """For the next run."""
        if os.listdir(self.temporary) or len(os.listdir(os.path.dirname(self.temporary))) > 1:
            _empty(os.path.dirname(self.temporary))
            os.mkdir(self.temporary)

    def keep_what_was_written(self) -> list[str]:
        """Moves the files out of the mirror, those of the working folder to the top.

        Returns their names.
        """
        mirror, names = os.path.join(self.path, _WORK, _MIRROR), []
        for folder, folders, files in os.walk(mirror):
            for name in sorted(
                [*files, *(one for one in folders if os.path.islink(os.path.join(folder, one)))]
            ):
                path = os.path.join(folder, name)
                if not (os.path.islink(path) and os.readlink(path).startswith(_UNCHANGED)):
                    names.append(self._name_for(path.removeprefix(mirror)))
                    os.makedirs(
                        os.path.dirname(target := os.path.join(self.path, names[-1])), exist_ok=True
                    )
                    os.rename(path, target)
            folders[:] = sorted(set(folders) - _CACHES)
        self.clear()
        return names

    def _name_for(self, path: str) -> str:
        for folder, prefix in (self._start, ""), (os.path.realpath(os.path.expanduser("~")), _HOME):
            if os.path.commonpath([path, folder]) == folder:
                return os.path.join(prefix, os.path.relpath(path, folder))
        return _ELSEWHERE + path

    def close(self) -> None:
        shutil.rmtree(os.path.join(self.path, _WORK), ignore_errors=True)
        if not self._is_given and not os.listdir(self.path):
            os.rmdir(self.path)


def _empty(folder: str) -> None:
    for entry in os.scandir(folder):
        shutil.rmtree(entry.path, ignore_errors=True) if entry.is_dir(
            follow_symlinks=False
        ) else os.unlink(entry.path)
