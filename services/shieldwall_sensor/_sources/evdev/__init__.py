"""Reads Linux touch devices, live or from a log, through one decoder."""
