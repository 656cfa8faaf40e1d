class Error(Exception):
    """The base of pgsim's exceptions. A scenario that fails is a result, not an exception."""

    __module__ = "pgsim"


class InputError(Error, ValueError):
    """Bad input. The message has a line for each fault, with its place and its cause."""

    __module__ = "pgsim"


class InternalError(Error, RuntimeError):
    """pgsim itself failed: a bug, or no memory left."""

    __module__ = "pgsim"
