"""When a run is over, and what became of it."""
