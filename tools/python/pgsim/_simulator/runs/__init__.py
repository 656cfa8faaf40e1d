"""Answers `run`, `check` and `expand`, with each run of the program in a process of its own."""
