"""Runs unmodified Ray programs on the simulated cluster. See docs/contributing/architecture.md."""
