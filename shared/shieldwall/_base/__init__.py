"""Errors, clocks and files. It imports nothing else of ours."""
