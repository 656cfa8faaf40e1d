"""Runs unmodified Ray programs on the simulated cluster. docs/contributing/architecture.md has the map."""
