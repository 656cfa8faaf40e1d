"""The two ways in which the harness gives up on a scenario."""


class BadInputError(Exception):
    """The input or the set-up is wrong, or asks for something that cannot be played."""


class PlayError(Exception):
    """Ray did not start, crashed or never came to rest, so nothing was learned."""
