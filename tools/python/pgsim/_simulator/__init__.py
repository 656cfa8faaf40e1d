"""Runs unmodified Ray programs on the simulated cluster. docs/architecture.md has the map."""
