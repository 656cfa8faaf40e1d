"""What `--stub` does: stand-ins for packages, and the GPU calls at which a worker stops."""
