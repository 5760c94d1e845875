"""Starts the services of `run`, and restarts one that crashes or hangs."""
