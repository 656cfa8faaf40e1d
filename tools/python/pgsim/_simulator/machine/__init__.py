"""Many processes and threads within one, in simulated time. Nothing here knows of Ray."""
