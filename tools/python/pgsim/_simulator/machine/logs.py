"""Gives each process its own handlers and levels on the loggers that all share."""

from __future__ import annotations

import copy
import logging
from typing import Any

from .kernel import kernel
from .process import keep_apart


class _OwnSetting:
    """Starts as what imports of shared modules have set."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, logger: logging.Logger | None, _: type) -> Any:
        if logger is None:
            return self
        shared = vars(logger)[self._name]
        if kernel.current.imports_shared:
            return shared
        own = kernel.current.process.locals
        key = (id(logger), self._name)
        if key not in own and isinstance(shared, list):
            own[key] = copy.copy(shared)
        return own.get(key, shared)

    def __set__(self, logger: logging.Logger, value: Any) -> None:
        if kernel.current.imports_shared or self._name not in vars(logger):
            vars(logger)[self._name] = value
            kernel.current.process.locals.pop((id(logger), self._name), None)
        else:
            kernel.current.process.locals[id(logger), self._name] = value


def _is_enabled_for(logger: logging.Logger, level: int) -> bool:
    """Without the cache, which all processes would share."""
    return (
        not logger.disabled
        and level > logger.manager.disable
        and level >= logger.getEffectiveLevel()
    )


def install() -> None:
    for name in "handlers", "filters", "level", "propagate", "disabled":
        setattr(logging.Logger, name, _OwnSetting(name))
    logging.Logger.isEnabledFor = _is_enabled_for  # type: ignore[method-assign, assignment]
    keep_apart(vars(logging), "_logRecordFactory")
    # Configuring logging anew closes every handler on this list.
    keep_apart(vars(logging), "_handlerList", lambda _: [])
