"""Receives TUIO 1.1 and 2.0. docs/tuio.md says what is read."""
