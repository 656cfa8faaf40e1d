"""The only modules that import Ray. They run in processes that `live.player` starts."""
