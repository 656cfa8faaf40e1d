"""Plays pgsim scenarios on real Ray, and compares what happens with what pgsim allows."""
