"""Shows each traceback in Ray's logs once. Its libraries retry for a simulated hour in seconds."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections import Counter


def fold_rays_tracebacks() -> None:
    package = os.path.join(*sys.modules["ray"].__path__, "")
    call_handlers = logging.Logger.callHandlers
    seen: Counter[tuple[str, int, str]] = Counter()

    def call_handlers_once(logger: logging.Logger, record: logging.LogRecord) -> None:
        is_rays = record.name.startswith("ray") and record.pathname.startswith(package)
        if not is_rays or not (record.exc_info or "Traceback (most" in str(record.msg)):
            call_handlers(logger, record)
            return
        # Retries differ only in their counts and times.
        error = record.exc_info and record.exc_info[1]
        text = re.sub(r"\d+", "", f"{record.msg} {record.args} {error!r}")
        key = record.pathname, record.lineno, text
        seen[key] += 1
        if seen[key] == 2:
            first_line = record.getMessage().partition("\n")[0]
            record.msg = f"{first_line} [repeated; pgsim leaves out further copies]"
            record.args = record.exc_info = None
        if seen[key] <= 2:
            call_handlers(logger, record)

    logging.Logger.callHandlers = call_handlers_once  # type: ignore[method-assign, assignment]
