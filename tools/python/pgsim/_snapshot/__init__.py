"""Reads a running cluster, for `pgsim snapshot`. It needs Ray only for a GCS's address."""
